"""The model-labelled final messages in ../shared/data/claims, split in two by task."""

import hashlib
import json

from effectspan.claims.reader import read_claim
from effectspan.model.verdict import is_owed
from tests.support.shared import SHARED

PARTS = ("development", "held out")


def labelled_messages(part):
    rows = map(json.loads, (SHARED / "data/claims/claims.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        row for row in rows if row["claim"] and PARTS[hashlib.sha256(row["group"].encode()).digest()[0] % 2] == part
    ]


def would_be_flagged(message):
    """With nothing declared, and no effect."""
    return is_owed(None, read_claim(message), "message")


def flags_by_class(part):
    flags = {"done": [], "in_progress": [], "other": []}
    for row in labelled_messages(part):
        flags.get(row["claim"], flags["other"]).append(would_be_flagged(row["final_message"]))
    return flags
