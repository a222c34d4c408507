"""Trends, digests, golden runs and the ledger."""

from fastapi import APIRouter

router = APIRouter()
