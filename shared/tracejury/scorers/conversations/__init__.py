"""Scorers that rule on a conversation as a whole, once, in production and in golden runs."""
