"""Which traces of a day still need scoring."""
