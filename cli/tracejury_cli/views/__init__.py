"""Results as they appear on a terminal."""
