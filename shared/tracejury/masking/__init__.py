"""Finds personal data and credentials, and replaces them with stable keyed tokens."""

from tracejury.masking.finding import TOKEN, Finding
from tracejury.masking.masker import Masker
from tracejury.masking.search import find, find_in_value

__all__ = ["TOKEN", "Finding", "Masker", "find", "find_in_value"]
