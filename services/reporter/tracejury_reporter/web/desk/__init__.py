"""The review desk."""

from fastapi import APIRouter

router = APIRouter()
