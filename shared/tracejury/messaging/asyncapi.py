"""Prints FastStream's AsyncAPI document of the events, for docs/asyncapi.json."""

import json

from tracejury.messaging.bus import Bus
from tracejury.settings import Settings

if __name__ == "__main__":
    bus = Bus("nats://localhost:4222", Settings.model_construct())
    print(json.dumps(bus.specification.to_specification().to_jsonable(), indent=2))
