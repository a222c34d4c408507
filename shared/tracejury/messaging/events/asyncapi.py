"""The events as an AsyncAPI 3 document, made from their models. Run this module to print it."""

import inspect
import json
import pkgutil
from importlib import import_module
from importlib.metadata import version
from typing import Any

from tracejury.messaging import events
from tracejury.messaging.events import Event

_ABOUT = (
    "Events on the JetStream stream TRACEJURY. All but the digests carry ids only, and the facts behind "
    "them are in SQL. Any may arrive more than once. Listen with a consumer of your own, and publish none: "
    "an event that the database does not owe is dropped."
)
# The reporter owns this message, and adds to it. These fields are in every one.
_DIGEST = {
    "type": "object",
    "description": "A day's digest, as `tracejury report --json` prints it, with lists cut to fit a message.",
    "required": ["date", "partial"],
    "properties": {
        "date": {"type": "string", "format": "date"},
        "partial": {"type": "boolean", "description": "A final edition will follow."},
        "left_out": {
            "type": "object",
            "description": "How many items each list lost.",
            "additionalProperties": {"type": "integer"},
        },
    },
}


def event_models() -> list[type[Event]]:
    names = [each.name for each in pkgutil.iter_modules(events.__path__, f"{events.__name__}.")]
    found = {
        model
        for module in (events, *map(import_module, names))
        for _, model in inspect.getmembers(module, inspect.isclass)
        if issubclass(model, Event) and hasattr(model, "topic")
    }
    return sorted(found, key=lambda model: model.__name__)


def document() -> dict[str, Any]:
    payloads = [(model.topic, model.__name__, model.model_json_schema()) for model in event_models()]
    channels: dict[str, Any] = {}
    for topic, name, schema in [*payloads, ("digests", "Digest", _DIGEST)]:
        channel = channels.setdefault(
            topic,
            {
                "address": f"{topic}.{{date}}",
                "parameters": {"date": {"description": "The day concerned, as YYYY-MM-DD."}},
                "messages": {},
            },
        )
        summary = schema["description"].splitlines()[0]
        channel["messages"][name] = {"name": name, "summary": summary, "payload": schema}
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "tracejury", "version": version("tracejury"), "description": _ABOUT},
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": {
            f"send_{topic}": {"action": "send", "channel": {"$ref": f"#/channels/{topic}"}}
            for topic in channels
        },
    }


if __name__ == "__main__":
    print(json.dumps(document(), indent=2))
