"""Finds personal data and credentials, and replaces them with stable keyed tokens."""

from tracejury.masking.masker import Masker
from tracejury.masking.search import find, find_in_value
from tracejury.masking.sensitive import TOKEN, SensitiveValue

__all__ = ["TOKEN", "Masker", "SensitiveValue", "find", "find_in_value"]
