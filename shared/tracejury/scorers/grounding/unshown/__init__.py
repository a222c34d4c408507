"""The search for arithmetic that an answer did without showing it."""
