"""The one-process script that teams write for themselves: list, fetch 8 at a time, evaluate, tag.

Its code scorers are ours, so that both sides do the same work; its judges are MLflow's own.
Usage: python -m benchmarks.speed.script EXPERIMENT_ID WORKERS. It prints the seconds taken after its imports.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import mlflow
import mlflow.genai.evaluation.harness
from mlflow.genai.scorers import Guidelines, RelevanceToQuery, ToolCallEfficiency, scorer

from benchmarks.speed.traces import END_MS, START_MS
from tracejury.formats import Reader
from tracejury.scorers.selection import select_scorers
from tracejury.settings import load_settings
from tracejury.tracking.entities import to_trace
from tracejury.verdict import Kind

MODEL = "openai:/gpt-4o-mini"


def main(experiment_id, workers):
    os.environ.update(MLFLOW_GENAI_EVAL_MAX_WORKERS=workers, MLFLOW_GENAI_EVAL_SCORER_RATE_LIMIT="0")
    settings = load_settings()
    selection, turns = select_scorers(settings), {}
    ours = {name: selection.scorers[name] for name in selection.versions("")}

    def wrapped(name):
        return scorer(name=name)(lambda trace: ours[name].score(turns[trace.info.trace_id]).result)

    scorers = [wrapped(name) for name in ours if ours[name].kind != Kind.JUDGE]
    scorers += [RelevanceToQuery(model=MODEL), ToolCallEfficiency(model=MODEL)]
    scorers.append(Guidelines(name="compliance", guidelines=list(ours["compliance"].rules), model=MODEL))

    began = time.monotonic()
    mlflow.set_experiment(experiment_id=experiment_id)
    listed = mlflow.search_traces(
        locations=[experiment_id],
        filter_string=f"timestamp_ms >= {START_MS} AND timestamp_ms < {END_MS} AND tags.`agent.eval` IS NULL",
        return_type="list",
        include_spans=False,
    )
    with ThreadPoolExecutor(8) as pool:
        traces = list(pool.map(mlflow.get_trace, [each.info.trace_id for each in listed]))
    reader = Reader(settings)
    turns.update({trace.info.trace_id: reader.read(to_trace(trace)) for trace in traces})
    data = [
        {"trace": trace, "inputs": {"question": turn.question}, "outputs": turn.answer}
        for trace, turn in zip(traces, turns.values(), strict=True)
    ]
    with mlflow.start_run() as run:
        mlflow.genai.evaluate(data=data, scorers=scorers)
    for trace_id in turns:
        mlflow.set_trace_tag(trace_id, "agent.review", run.info.run_id)
    print(time.monotonic() - began)


if __name__ == "__main__":
    main(*sys.argv[1:])
