"""Pass rates and spending, of a golden run or of imported results."""

from tracejury.golden.report import Report
from tracejury.numerals import dollars, percent
from tracejury_cli.output import plain, say, show_table, table


def show_rates(report: Report, flaky: str = "") -> None:
    say(
        f"cases {len(report.cases)}{flaky}, attempts {len(report.attempts)} = succeeded {report.count(True)}"
        f" + failed {report.count(False)} + undecided {report.count(None)}"
    )
    rates = table("k", "pass@k (any of k)", "pass^k (all of k)")
    for k, rate in report.pass_at_k.items():
        rates.add_row(str(k), percent(rate), percent(report.pass_all_k[k]))
    show_table(rates)
    if any(each.category for each in report.attempts):
        categories = table("category", "cases", "pass@1")
        for name, figures in report.categories.items():
            categories.add_row(plain(name, 40), str(figures["cases"]), percent(figures["pass_rate"]))
        show_table(categories)


def spending_lines(report: Report) -> list[str]:
    spent = report.spending

    def figure(name: str, form: str) -> str:
        return "unknown" if spent[name] is None else form.format(spent[name])

    def share(name: str) -> str:
        known, total = spent[name], len(report.attempts)
        return f" (known for {known} of {total} attempts)" if known and known < total else ""

    per_success = (
        f", {figure('tokens_per_success', '{:,.0f}')} per success" if spent["tokens_per_success"] else ""
    )
    slowest = (
        f" (median), {figure('latency_ms_max', '{:,.0f} ms')} at most" if spent["latency_ms_max"] else ""
    )
    cost = "unknown" if spent["cost_usd"] is None else dollars(spent["cost_usd"])
    return [
        f"Tokens: {figure('tokens', '{:,}')}{per_success}{share('attempts_with_tokens')}",
        f"Cost: {cost}{share('attempts_with_cost')}",
        f"Latency: {figure('latency_ms_median', '{:,.0f} ms')}{slowest}",
    ]
