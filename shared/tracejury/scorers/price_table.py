"""Reads the price table that ships inside litellm.

litellm offers it only as `litellm.model_cost`, and importing litellm takes seconds, so this reads the file.
"""

import json
import re
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

_FILE = "litellm/model_prices_and_context_window_backup.json"
_KEYS = {
    "input": "input_cost_per_token",
    "cached": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
    "output": "output_cost_per_token",
}
_TIER = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


def litellm_rates() -> dict[str, dict[str, Any]]:
    """By chat model, the fields of `Rates`. The table lists an unknown price as 0, so those are left out."""
    table = json.loads(Path(str(distribution("litellm").locate_file(_FILE))).read_bytes())
    found = {}
    # A maker's own entry, such as gemini/gemini-2.5-pro, comes last and so wins over a host's bare name.
    for name in sorted(table, key=lambda name: "/" in name):
        entry = table[name]
        tiers = {
            int(each["range"][0]): _rates(each) for each in entry.get("tiered_pricing", ()) if "range" in each
        }
        rates = tiers.pop(0, None) or _rates(entry)
        for tier in filter(None, map(_TIER.fullmatch, entry)):
            tiers[int(tier[2]) * 1000] = rates | _rates(entry, tier[1])
        if entry.get("mode") in ("chat", "responses") and rates.get("input") and "output" in rates:
            found[name] = rates | {"above": tiers}
    return found


def _rates(entry: dict[str, Any], suffix: str = "") -> dict[str, float]:
    per_token = {name: entry.get(key + suffix) for name, key in _KEYS.items()}
    return {name: round(price * 1e6, 9) for name, price in per_token.items() if price is not None}
