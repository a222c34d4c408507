"""Removing stored text: when it is old (`retention`), and on request (`forget`). Counts stay."""

# These stand in for a reason, so that text which is gone can be told from none.
EXPIRED, ERASED = GONE = ("[expired]", "[erased]")
