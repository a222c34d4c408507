"""Imports litellm without its downloads and its .env file, and keeps the host program's settings.

Every use of litellm beyond its documented calls is here.
"""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from tracejury.environment import OFFLINE

_WHILE_LOADING = {name: value for name, value in OFFLINE.items() if name.startswith("LITELLM")}
_WHILE_CALLING = {"suppress_debug_info": True, "disable_hf_tokenizer_download": True}

_lock = threading.Lock()
_found: list[dict[str, Any]] = []  # the settings as each call in progress found them


@cache
def load_litellm() -> Any:
    """Imports it, which takes seconds. A variable that the user has set wins."""
    with _lock:
        added = {name: value for name, value in _WHILE_LOADING.items() if name not in os.environ}
        os.environ.update(added)
        try:
            import litellm
            from litellm.anthropic_beta_headers_manager import get_unsupported_headers

            get_unsupported_headers("anthropic")  # reads the bundled list, which a first call would download
        finally:
            for name in added:
                del os.environ[name]
    return litellm


@contextmanager
def quiet_litellm() -> Iterator[Any]:
    """litellm, printing no advice on standard output and fetching no tokenizer until the last block ends."""
    litellm = load_litellm()
    with _lock:
        _found.append({name: getattr(litellm, name) for name in _WHILE_CALLING})
        vars(litellm).update(_WHILE_CALLING)
    try:
        yield litellm
    finally:
        with _lock:
            vars(litellm).update(_found.pop())


def model_facts(name: str) -> Mapping[str, Any]:
    """The model's entry in litellm's table of prices and limits, which is empty if it has none."""
    # The documented get_model_info would ask Ollama's default port and Hugging Face.
    with quiet_litellm() as litellm:
        look_up = litellm.utils.get_model_info_helper
        try:
            return dict(look_up(name, catalog_only=True))
        except Exception:  # it raises the base class for an unknown model
            return {}


def reasoning_models() -> list[str]:
    """The names in litellm's table that it marks as reasoning."""
    return [name for name, facts in load_litellm().model_cost.items() if facts.get("supports_reasoning")]


def list_ollama_model(name: str) -> None:
    """Adds it to litellm's table, or litellm would block the event loop to ask Ollama's default port."""
    provider = name.partition("/")[0]
    load_litellm().model_cost.setdefault(name, {"litellm_provider": provider, "mode": "chat"})
