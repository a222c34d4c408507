"""Golden runs put straight into the record, for tests of the pages that show them."""

import itertools
import uuid

from tests.support.record import DAY
from tracejury.days import bounds_ms
from tracejury.db.queries import turns
from tracejury.db.queries.accounting import Accounting
from tracejury.db.queries.runs import Run, add_run
from tracejury.db.tables.attempts import attempts, result_runs
from tracejury.settings import load_settings

_seconds = itertools.count(1)


def scoring_run(record, traffic="golden", kind="daily", day=DAY, queued=0):
    run = Run(
        uuid.uuid4().hex, record.experiment.id, day, "a run", traffic, kind, "manual", "outdated", None, 0
    )
    record.write(add_run, run, queued, Accounting(), False)
    return run.id


def golden_run(record, outcomes, variant="default", run_kind="manual", night=DAY, traced=False, **columns):
    """`outcomes` lists each case's attempts: True, False or None. With `traced`, each has a trace."""
    made = [
        {"case_id": case, "trial": trial, "success": success, "why": "" if success else "a wrong figure"}
        for case, seen in outcomes.items()
        for trial, success in enumerate(seen, 1)
    ]
    run_id = scoring_run(record, "golden", run_kind, night, len(made) * traced)
    started = bounds_ms(night, load_settings().zone)[0] / 1000 + next(_seconds)
    run = {"id": run_id, "run_id": run_id, "experiment_id": record.experiment.id, "night": night}
    run |= {"variant": variant, "run_kind": run_kind, "trigger": "manual", "created_at": started}
    run |= {"finished_at": started, "repeats": max(map(len, outcomes.values()), default=1)}
    run |= {"set_name": "core", "version": 1, "kind": "single", **columns}
    ids = []
    if traced:
        ids = record.answers(len(made), day=night, row={"traffic": "golden", "run_id": run_id})
    with record.db.write() as connection:
        connection.execute(result_runs.insert().values(run))
        for each, trace_id in zip(made, ids, strict=False):
            each |= {"trace_ids": [trace_id], "tokens": 900 + 40 * each["trial"], "latency_ms": 2100}
            turns.save(connection, trace_id, _turn(each["success"]))
        if made:
            same = {"result_run_id": run_id, "agent_failed": False, "open_ended": False}
            connection.execute(attempts.insert().values(same), made)
    return run_id


def _turn(success):
    """A success and a failure part at the third step."""
    period, price = ("2026-10", "71,200") if success else ("2025-10", "58,900")
    steps = [
        {"kind": "tool_call", "name": "find_stock", "content": {"name": "삼성전자"}},
        {"kind": "tool_result", "name": "find_stock", "content": {"code": "005930"}},
        {"kind": "tool_call", "name": "get_price", "content": {"code": "005930", "month": period}},
        {"kind": "tool_result", "name": "get_price", "content": {"close": price}},
    ]
    return {
        "question": "삼성전자 주가 알려줘",
        "answer": f"종가는 {price}원입니다.",
        "context": {"steps": steps},
    }
