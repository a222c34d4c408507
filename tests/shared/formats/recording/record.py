"""Runs real frameworks against a model on loopback, and sends their traces to MLflow.

    python record.py pydantic_ai langgraph | python keep.py

Run this half in an environment that has the frameworks (each function of frameworks.py names what it needs),
`mlflow-tracing` and `opentelemetry-exporter-otlp-proto-http`. MLFLOW_TRACKING_URI names a server to
write to, and TIKTOKEN_CACHE_DIR a folder with tiktoken's files, such as litellm's.
It prints the name and the trace id of each sample.
"""

import os
import sys
import traceback
from contextlib import contextmanager, redirect_stdout

import model

MODEL_URL = model.start()
os.environ |= {
    **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{MODEL_URL}/v1"),
    **dict.fromkeys(("GOOGLE_GEMINI_BASE_URL", "LANGSMITH_ENDPOINT"), MODEL_URL),
    **dict.fromkeys(("LANGFUSE_BASE_URL", "LANGFUSE_HOST"), MODEL_URL),
    **dict.fromkeys(
        ("OPENAI_API_KEY", "GOOGLE_API_KEY", "LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY"), "none"
    ),
    # Nothing may reach a vendor.
    **dict.fromkeys(("MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK", "AWS_EC2_METADATA_DISABLED"), "true"),
    **dict.fromkeys(("CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_TRACKING", "NO_GCE_CHECK"), "true"),
    **dict.fromkeys(("CREWAI_DISABLE_VERSION_CHECK", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"), "true"),
    **dict.fromkeys(("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_OFFLINE_MODE"), "True"),
    **dict.fromkeys(("CREWAI_TRACING_ENABLED", "LANGSMITH_TRACING", "ANONYMIZED_TELEMETRY"), "false"),
    **dict.fromkeys(("AGNO_TELEMETRY", "AGNO_MONITOR"), "false"),
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_ASYNC_TRACE_LOGGING": "false",
}
os.environ.pop("OTEL_EXPORTER_OTLP_ENDPOINT", None)


def _loopback_only(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "localhost", b"127.0.0.1"):
        raise OSError(f"a recording may not reach {arguments[0]}")


sys.addaudithook(_loopback_only)


class Recorder:
    def __init__(self):
        import mlflow
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import SimpleSpanProcessor
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

        self.mlflow, self.provider, self._spans = mlflow, TracerProvider(), InMemorySpanExporter()
        self.processor = SimpleSpanProcessor(self._spans)
        self.provider.add_span_processor(self.processor)
        trace.set_tracer_provider(self.provider)
        self.experiment_id = mlflow.set_experiment("framework-samples").experiment_id
        self.otlp_url = f"{os.environ['MLFLOW_TRACKING_URI']}/v1/traces"
        self._otlp = OTLPSpanExporter(self.otlp_url, headers={"x-mlflow-experiment-id": self.experiment_id})

    @contextmanager
    def instrumented(self, instrumentor):
        instrumentor.instrument(tracer_provider=self.provider)
        yield
        instrumentor.uninstrument()

    def __call__(self, name, replies, run):
        """Keeps the last trace that `run` makes, or the one whose id it returns."""
        model.SCRIPT[:] = replies
        self._spans.clear()
        before = self.mlflow.get_last_active_trace_id()
        returned = None
        try:
            returned = run()
        except Exception:  # one framework's new version must not cost the other samples
            print(name, traceback.format_exc(limit=-4), file=sys.stderr)
        trace_id = returned if str(returned).startswith("tr-") else self.mlflow.get_last_active_trace_id()
        if trace_id == before and (spans := self._spans.get_finished_spans()):
            self._otlp.export(spans)
            trace_id = f"tr-{spans[-1].context.trace_id:032x}"
        if model.SCRIPT:
            print(name, "did not run to its end", file=sys.stderr)
        elif trace_id != before:
            print(name, trace_id, file=sys.__stdout__, flush=True)


if __name__ == "__main__":
    import claude
    import earlier
    import frameworks
    import situations

    with redirect_stdout(sys.stderr):
        record = Recorder()
        for framework in sys.argv[1:]:
            try:
                (vars(frameworks) | vars(earlier) | vars(situations) | vars(claude))[framework](record)
            except Exception:
                traceback.print_exc(limit=-4)
