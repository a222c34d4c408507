"""The arithmetic that an answer shows: found in its text, parsed and evaluated."""
