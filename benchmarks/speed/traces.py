"""Distinct, seeded traces: six spans and about 12 KB each, with two tool calls and two model calls."""

import json
import random
from datetime import date
from zoneinfo import ZoneInfo

from tests.support.traces import new_trace_id, span
from tracejury.days import bounds_ms

DAY = date(2026, 10, 26)
START_MS, END_MS = bounds_ms(DAY, ZoneInfo("Asia/Seoul"))
TOOLS = [
    {"type": "function", "function": {"name": name, "description": name, "parameters": {"type": "object"}}}
    for name in ("get_price", "get_history")
]


def spans_for(number, history_rows=14, start_ms=START_MS):
    dice, at = random.Random(number), start_ms + number * 1000
    ticker, price = f"{100000 + number}", dice.randrange(100, 9000) * 100
    before = price - dice.randrange(1, 30) * 100
    question = f"종목 {ticker}의 현재가와 어제 대비 변화를 알려줘"
    answer = f"종목 {ticker}의 현재가는 {price:,}원으로, 어제보다 {price - before:,}원 올랐습니다."
    quote = {
        "ticker": ticker,
        "price": price,
        "prev_close": before,
        "note": "시세는 지연될 수 있습니다. " * 25,
    }
    rows = [
        {
            "date": f"2026-10-{1 + row % 25:02}",
            "close": dice.randrange(100, 9000) * 100,
            "volume": dice.randrange(10**7),
        }
        for row in range(history_rows)
    ]
    root = span("agent", None, "AGENT", {"user_input": question}, answer, at, 900)
    messages = [{"role": "system", "content": "주식 도우미입니다. 도구 결과만 근거로 답하세요. " * 20}]
    messages.append({"role": "user", "content": question})
    usage = {"input_tokens": 900, "output_tokens": 60, "total_tokens": 960}
    model = {"mlflow.chat.tools": TOOLS, "mlflow.chat.tokenUsage": usage, "mlflow.llm.model": "gpt-4o-mini"}
    model["mlflow.llm.cost"] = {"input_cost": 0.00014, "output_cost": 0.00004, "total_cost": 0.00018}

    def generation(text, offset):
        reply = {"choices": [{"message": {"role": "assistant", "content": text}}]}
        return span("model", root, "CHAT_MODEL", {"messages": messages}, reply, at + offset, 300, **model)

    return [
        root,
        generation("시세를 조회합니다.", 1),
        span("get_price", root, "TOOL", {"ticker": ticker}, quote, at + 310, 80),
        span("get_history", root, "TOOL", {"ticker": ticker}, json.dumps({"rows": rows}), at + 400, 80),
        generation(answer, 500),
        span("finish", root, "CHAIN", None, {"final_response": answer}, at + 850),
    ]


def log_day(store, name, count, history_rows=14):
    """A new experiment with `count` traces on DAY."""
    experiment = store.experiment(name, create=True)
    step = 50 if history_rows < 1000 else 1
    for first in range(0, count, step):
        numbers = range(first, min(first + step, count))
        store.log_spans(experiment.id, {new_trace_id(): spans_for(each, history_rows) for each in numbers})
    return experiment
