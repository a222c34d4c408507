"""Notices trouble in live traffic, and says so once. `lookout.py` ties the parts together."""
