"""Logging to standard error: readable on a terminal, JSON otherwise, and free of secrets."""

import logging
import sys
from collections.abc import Callable

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from tracejury.masking.secrets import secret_stripper
from tracejury.settings import Settings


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
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # its own handler would quote prompts and keys
    structlog.configure(
        processors=[*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: logging.getLogger("tracejury"),
    )


def _cleaner(settings: Settings, mask: Callable[[str], str]) -> Processor:
    strip = secret_stripper(settings)

    def processor(_logger: WrappedLogger, _method: str, line: EventDict) -> EventDict:
        return {key: mask(strip(value)) if isinstance(value, str) else value for key, value in line.items()}

    return processor
