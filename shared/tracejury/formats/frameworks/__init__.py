"""Adapters for what is particular to one framework. They run after the conventions. See `adapters`."""
