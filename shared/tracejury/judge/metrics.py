"""The judge's figures for Prometheus."""

from prometheus_client import Counter, Histogram

LATENCY = Histogram(
    "tracejury_judge_seconds",
    "Time that the judge took to reply.",
    buckets=(0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60),
)
CALLS = Counter("tracejury_judge_calls", "Requests sent to the judge.")
ERRORS = Counter("tracejury_judge_errors", "Requests that gave no verdict.", ["cause"])
REMEMBERED = Counter("tracejury_judge_remembered", "Requests answered from memory, at no cost.")
TOKENS = Counter("tracejury_judge_tokens", "Tokens paid for.", ["kind"])
SPEND = Counter("tracejury_judge_spend_usd", "Dollars spent, where the price is known.")
