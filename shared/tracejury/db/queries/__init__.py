"""Queries and changes that more than one service makes to the record. Each is a function of a connection."""
