"""Logging to standard error: readable on a terminal, JSON otherwise, and free of secrets."""

import logging
import os
import re
import sys
from collections.abc import Callable

import structlog
from pydantic import SecretStr
from structlog.typing import EventDict, Processor, WrappedLogger

from tracejury.settings import Settings

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_ID)?$")
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s@]+@")


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar replaces sys.stderr to keep lines above itself.
        sys.stderr.write(self.format(record) + "\n")


def configure_logging(settings: Settings, mask: Callable[[str], str], default_level: str) -> None:
    """Libraries' own log lines take the same route, so they are cleaned too."""
    stamps: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    renderer: Processor = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer(ensure_ascii=False)
    )
    handler = _Stderr()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=stamps,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,
                _cleaner(settings, mask),
                renderer,
            ],
        )
    )
    level = (settings.log_level or default_level).upper()
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    logging.getLogger("tracejury").setLevel(level)
    structlog.configure(
        processors=[*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: logging.getLogger("tracejury"),
    )


def _cleaner(settings: Settings, mask: Callable[[str], str]) -> Processor:
    given = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
    given += [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    secrets = sorted({secret for secret in given if len(secret) >= 8}, key=len, reverse=True)

    def clean(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "***")
        return mask(_URL_PASSWORD.sub("***@", text))

    def processor(_logger: WrappedLogger, _method: str, line: EventDict) -> EventDict:
        return {key: clean(value) if isinstance(value, str) else value for key, value in line.items()}

    return processor
