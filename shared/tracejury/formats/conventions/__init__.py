"""Adapters for the ways of writing spans that many frameworks share. See `adapters`."""
