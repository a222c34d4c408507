"""The digest as a message on `digests.<date>`."""

import json

from tracejury_reporter.digest.model import Digest

HEADER_ROOM = 512  # bytes: the server's limit includes headers
_LISTS = ("dislikes", "judge_missed", "judge_doubted", "candidates", "priority", "golden")
_IDS_OF_A_CANDIDATE = 20


def to_message(digest: Digest, limit: int) -> bytes:
    """`report --json`, with lists cut short until it fits. `left_out` counts what each lost."""
    whole = digest.as_json()
    for candidate in whole["candidates"]:
        del candidate["trace_ids"][_IDS_OF_A_CANDIDATE:]
    top = max(len(whole[name]) for name in _LISTS)
    while True:
        left_out = {name: len(whole[name]) - top for name in _LISTS if len(whole[name]) > top}
        shorter = {**whole, **{name: whole[name][:top] for name in left_out}, "left_out": left_out}
        if len(payload := json.dumps(shorter, ensure_ascii=False).encode()) <= limit - HEADER_ROOM:
            return payload
        if not top:
            return json.dumps({"date": whole["date"], "partial": digest.partial, "too_large": True}).encode()
        top = min(top - 1, top * limit // len(payload) * 9 // 10)
