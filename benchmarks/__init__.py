"""Measurements of tracejury. Each runs with MLflow and litellm offline, as the command does."""

from tracejury.environment import set_process_defaults

set_process_defaults()
