"""Saves traces of MLFLOW_TRACKING_URI in ../frameworks, or in the folder that is named instead.

Each line of input is a name and a trace id.

Run it in the project's environment. A sample is what the server stored, less its bulk: empty fields, tool
schemas, stack traces, the middle of long texts and the spans of a message bus.
"""

import json
import os
import re
import sys
from pathlib import Path

os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}

from mlflow import MlflowClient

from tracejury.tracking.entities import to_trace

BULK = re.compile(
    r"""mlflow\.(traceRequestId|chat\.tools|llm\.(cost|provider)|spanLogLevel|message\.format)
    | (llm\.|ai\.prompt\.|function_)?tools(\..*|_to_call_from)? | (gen_ai\.)?tool\.(definitions|description)
    | .*(mime_type|json_schema|capabilit|toolsets|stacktrace|_details$|timestamp|http_|_telemetry).*
    | _state | _new_messages_serialized | agent_executor | crew | init_state | response_metadata
    | langgraph_(step|triggers|path|checkpoint_ns) | checkpoint_ns | ls_\w+ | lc_versions | llm_output
    | invocation_params | (messaging|server|code)\..* | message_context | model_dict | prompt_templates""",
    re.VERBOSE,
)
KEPT = ("langfuse.observation.usage_details",)


def small(value):
    if isinstance(value, dict):
        kept = ((key, each) for key, each in value.items() if key in KEPT or not is_bulk(key, each))
        return {key: {} if key == "model_request_parameters" else small(each) for key, each in kept}
    if isinstance(value, list | tuple):
        return [small(each) for each in value]
    if not isinstance(value, str) or value[:2] in ("[{", '{"') or "user: [{" in value:
        return value
    text = re.sub(r"(/[\w.\-]+){3,}|127\.0\.0\.1:\d+", "…", value)
    return text if len(text) < 400 else f"{text[:150]}…{text[-150:]}"


def is_bulk(key, value):
    is_left_out = isinstance(value, str) and value.startswith("<openai.")
    return (
        value is None
        or BULK.fullmatch(key.rpartition("metadata.")[2])
        or (is_left_out and "response" not in key)
    )


def sample(trace):
    parents = {span.parent_id for span in trace.spans}
    spans = [span for span in trace.spans if span.id in parents or not span.name.startswith("autogen ")]
    metadata = {key: value for key, value in trace.info.metadata.items() if key == "mlflow.trace.tokenUsage"}
    rows = (small({name: getattr(span, name) for name in span.__slots__}) for span in spans)
    lines = ",\n".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in rows)
    return f'{{"metadata": {json.dumps(metadata)}, "spans": [\n{lines}\n]}}\n'


if __name__ == "__main__":
    client, folder = MlflowClient(), (*sys.argv[1:], "frameworks")[0]
    for name, trace_id in map(str.split, sys.stdin):
        text = sample(to_trace(client.get_trace(trace_id, display=False)))
        (Path(__file__).parents[1] / folder / f"{name}.json").write_text(text, encoding="utf-8")
