"""Finds personal data and credentials, and replaces them with stable keyed tokens."""

from tracejury.masking.masker import Masker
from tracejury.masking.search import find
from tracejury.masking.sensitive import TOKEN, SensitiveValue
from tracejury.masking.turns import known_in
from tracejury.masking.values import find_in_value

__all__ = ["TOKEN", "Masker", "SensitiveValue", "find", "find_in_value", "known_in"]
