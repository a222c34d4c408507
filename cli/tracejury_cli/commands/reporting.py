"""`report` and `agreement`."""

from typing import Annotated

import typer
from typer import Option

from tracejury.days import parse_day
from tracejury.errors import BadInput
from tracejury_cli.commands.options import AsJson, Date, Experiment, Warehouse, load_settings
from tracejury_cli.output import print_json, print_result

app = typer.Typer()


@app.command()
def report(
    experiment: Experiment = None,
    date: Date = None,
    send: Annotated[bool, Option("--send", help="Post it to Slack, unless it has been posted.")] = False,
    resend: Annotated[bool, Option("--resend", help="Post it even if it has been posted.")] = False,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown.")] = False,
    language: Annotated[str | None, Option(help="en or ko.", metavar="CODE")] = None,
    around: Annotated[
        str | None, Option(help="Compare before and after a release that began that day.", metavar="DAY")
    ] = None,
    by: Annotated[
        str | None, Option(help="Show the figures for each value of this tag, or of `model`.", metavar="TAG")
    ] = None,
    days: Annotated[
        int | None,
        Option(
            min=1,
            max=366,
            help="Days on each side of --around (default 7), or that --by covers (default 1).",
            metavar="N",
        ),
    ] = None,
    warehouse: Warehouse = None,
    as_json: AsJson = False,
) -> None:
    """Show a day's digest: what went wrong, who owns it, and golden-set candidates."""
    from tracejury_cli.empty_days import point_to_newest_day
    from tracejury_cli.reporting import open_reports
    from tracejury_cli.views.breakdown import show_breakdown
    from tracejury_cli.views.reporting import note_delivery, show_around, show_digest
    from tracejury_reporter.digest.markdown import to_markdown
    from tracejury_reporter.digest.outline import outline

    if around is not None and (date or send or resend or markdown):
        raise BadInput("--around compares two periods: leave out --date, --send, --resend and --markdown.")
    if by is not None and (around is not None or send or resend or markdown):
        raise BadInput("--by compares a tag's values: leave out --around, --send, --resend and --markdown.")
    if days and around is None and by is None:
        raise BadInput("--days is the length of a period: add --around DAY or --by TAG.")
    if markdown and as_json:
        raise BadInput("--markdown and --json are two formats: choose one.")
    settings = load_settings(
        experiment=experiment, language=language, warehouse=warehouse
    ).of_one_experiment()
    if around is not None:
        comparison = open_reports(settings).around_release(parse_day(around, settings.zone), days or 7)
        print_result(as_json, comparison.as_json(), show_around, comparison)
        return
    day, breakdown = parse_day(date, settings.zone), None
    if by is None:
        made = open_reports(settings).of_day(day, send or resend, resend)
    else:
        made, breakdown = open_reports(settings).by_tag(by, day, days or 1)
    if as_json:
        delivery = {"delivery": made.edition and made.edition.as_json()}
        print_json({**made.digest.as_json(), **delivery, **(breakdown.as_json() if breakdown else {})})
    elif breakdown:
        show_breakdown(breakdown, settings.language)
    elif markdown:
        print(to_markdown(outline(made.digest, settings.language)), end="")
    else:
        show_digest(outline(made.digest, settings.language))
    note_delivery(made.edition, made.sent)
    if not (made.digest.accounting.found or date or made.sent):
        point_to_newest_day(settings, made.digest.experiment, day)
    raise typer.Exit(not made.is_clean)


@app.command()
def agreement(
    experiment: Experiment = None,
    since: Annotated[
        str | None, Option(help="First day of answers (default: the latest 30 that have any).", metavar="DAY")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show how far each scorer agrees with people's verdicts."""
    from tracejury_cli.reporting import open_reports
    from tracejury_cli.views.reporting import show_agreement

    settings = load_settings(experiment=experiment).of_one_experiment()
    found = open_reports(settings).of_agreement(None if since is None else parse_day(since, settings.zone))
    print_result(as_json, found.as_json(), show_agreement, found)
