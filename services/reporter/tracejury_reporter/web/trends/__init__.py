"""Trends, digests, golden runs and the ledger."""
