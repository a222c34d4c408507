"""FastStream's Prometheus series, labelled by topic. By subject, each day would add new ones."""

from typing import Any

from faststream.prometheus import ConsumeAttrs, PrometheusMiddleware
from prometheus_client import REGISTRY


class _ByTopic:
    messaging_system = "nats"

    def get_consume_attrs_from_message(self, msg: Any) -> ConsumeAttrs:
        batch = msg.raw_message if isinstance(msg.raw_message, list) else [msg.raw_message]
        return {
            "destination_name": batch[0].subject.partition(".")[0],
            "message_size": sum(len(each.data) for each in batch),
            "messages_count": len(batch),
        }

    def get_publish_destination_name_from_cmd(self, cmd: Any) -> str:
        return str(cmd.destination.partition(".")[0])


def middleware() -> PrometheusMiddleware[Any, Any]:
    return PrometheusMiddleware(
        settings_provider_factory=lambda _: _ByTopic(), registry=REGISTRY, app_name="tracejury"
    )
