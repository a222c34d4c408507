"""Turns on an instrumentation, named like `openinference.openai` or `langfuse.langchain`."""

import os
from importlib import import_module

CALLBACKS = []  # for LangChain
_CLIENTS = []
_PACKAGES = {"openllmetry": "opentelemetry"}


def start(name, record):
    maker, _, library = name.partition(".")
    if maker == "logfire":
        import logfire

        options = {"local": True, "send_to_logfire": False, "console": False}
        local = logfire.configure(**options, additional_span_processors=[record.processor])
        getattr(local, f"instrument_{library}")()
    elif maker == "langfuse":
        from langfuse import Langfuse

        Langfuse(tracer_provider=record.provider)
        module = import_module(f"langfuse.{library}")
        CALLBACKS.extend([module.CallbackHandler()] if library == "langchain" else [])
    elif maker == "langsmith":
        os.environ |= {"LANGSMITH_OTEL_ENABLED": "true", "LANGSMITH_OTEL_ONLY": "true"}
        from langchain_core.tracers import LangChainTracer
        from langsmith import Client

        _CLIENTS.append(Client(api_key="none", otel_tracer_provider=record.provider, info={}))
        CALLBACKS.append(LangChainTracer(client=_CLIENTS[0]))
    else:
        wanted = library.replace("_", "") + "instrumentor"
        if maker == "openlit":
            import_module("openlit").OpenlitConfig()
        module = import_module(f"{_PACKAGES.get(maker, maker)}.instrumentation.{library}")
        [kind] = (each for key, each in vars(module).items() if key.lower() == wanted)
        # `openlit.init` would fetch a price list.
        own = {
            "tracer": record.provider.get_tracer(maker),
            "capture_message_content": True,
            "disable_metrics": True,
        }
        kind().instrument(tracer_provider=record.provider, **(own if maker == "openlit" else {}))


def flush():
    for client in _CLIENTS:
        client.flush()
