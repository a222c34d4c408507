"""What a judge's model can take and needs: its window, its room to reply, and its own parameters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tracejury.judge.litellm_setup import model_facts, reasoning_models
from tracejury.settings import Settings

_REPLY_TOKENS = 1024
_THINKING_TOKENS = 8192  # a reasoning model's thoughts count against the limit on its reply
_ASSUMED_WINDOW = 128_000
# Ollama drops what its window does not hold, and says nothing. Only its own API lets us set the window.
_OLLAMA_WINDOW, _OLLAMA_DEFAULT, _OLLAMA_PORT = 16_384, 4096, ":11434"
_LOOPS_WHEN_COLD = re.compile(r"gemini-([3-9]|[a-z-]+-latest)")  # Google advises its default temperature


@dataclass(frozen=True)
class Traits:
    window: int
    window_is_known: bool
    thinks: bool
    longest_reply: int  # for a model that thinks
    is_priced: bool
    parameters: Mapping[str, Any]

    @classmethod
    def of(cls, settings: Settings) -> "Traits":
        name = str(settings.judge_model)
        facts = model_facts(name)
        # litellm gives 0 for a price that it does not know.
        is_priced = bool(facts.get("input_cost_per_token") or facts.get("output_cost_per_token"))
        listed, given = facts.get("max_input_tokens"), settings.judge_context_tokens
        parameters: dict[str, Any] = {} if _LOOPS_WHEN_COLD.search(name) else {"temperature": 0}
        if settings.judge_provider.startswith("ollama"):
            window = parameters["num_ctx"] = given or min(listed or _OLLAMA_WINDOW, _OLLAMA_WINDOW)
        elif _OLLAMA_PORT in (settings.judge_api_base or ""):
            window = given or _OLLAMA_DEFAULT
        else:
            window = given or listed or _ASSUMED_WINDOW
        thinks = settings.judge_reasoning_effort not in (None, "none") or _thinks(name, facts, is_priced)
        longest = min(_THINKING_TOKENS, facts.get("max_output_tokens") or _THINKING_TOKENS)
        return cls(window, bool(given or listed), thinks, longest, is_priced, parameters)

    def reply_tokens(self, thinks: bool) -> int:
        """No more than is needed, because Bedrock and Databricks reserve it against the minute's quota."""
        return min(self.longest_reply if thinks else _REPLY_TOKENS, self.longest_reply, self.window // 4)


def _thinks(name: str, facts: Mapping[str, Any], is_priced: bool) -> bool:
    """Whether it may reason unasked."""
    if "claude" in name and facts:
        return bool(facts.get("thinking_on_by_default") or facts.get("thinking_always_on"))
    if facts.get("supports_reasoning") or not is_priced:
        return True
    # The table often says so only under another provider's name for the model.
    words = _words(name)
    return any(words[-len(known) :] == known for known in map(_words, reasoning_models()) if len(known) > 1)


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.rpartition("/")[2].lower())
