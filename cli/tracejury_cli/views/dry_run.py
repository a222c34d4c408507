"""What `run --dry-run` prints."""

from typing import Any

from tracejury.db.queries.accounting import NO_JUDGE, Accounting
from tracejury.numerals import dollars
from tracejury_cli.output import console, plain
from tracejury_cli.views.summary import accounting_line


def show_dry_run(preview: dict[str, Any]) -> None:
    lines = [accounting_line(Accounting.from_json(preview))]
    lines.append(
        f"Would score {preview['would_score']}. Of {preview['sampled']} read as a sample, "
        f"{preview['sampled_with_answer']} have a question and an answer."
    )
    for turn in preview["turns"]:
        lines.append(f"\n{turn['trace_id']}")
        if "skipped" in turn:
            lines.append(f"  skipped:  {plain(turn['skipped'], 400)}")
        else:
            lines += [f"  {name + ':':9} {plain(turn[name], 160)}" for name in ("question", "answer")]
            lines.append(f"  tools:    {plain(', '.join(turn['tools']), 160) or 'none'}")
    if judge := preview["judge"]:
        cost = (
            "unknown (the model has no listed price)"
            if judge["cost_usd"] is None
            else dollars(judge["cost_usd"])
        )
        lines.append(f"\nJudge: about {judge['calls']:,} calls and {judge['prompt_tokens']:,} prompt tokens.")
        lines.append(f"Estimated cost: {cost}")
    else:
        lines.append(f"\n{NO_JUDGE}")
    out = console()
    out.print(plain(f"{preview['experiment']}, {preview['date']}: dry run, nothing written"), style="bold")
    out.print("\n".join(lines), soft_wrap=True)
