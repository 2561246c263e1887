"""The tables in which agent frameworks keep checkpoints and sessions in SQLite. Their rows are not work."""

import hashlib
import sqlite3
from contextlib import closing, suppress

# For each framework: the tables that tell its store, and those that it may add.
_STORES = (
    ({"checkpoints", "writes"}, {"cache"}),  # LangGraph
    (
        {"agent_sessions", "agent_messages"},  # OpenAI Agents SDK
        {"message_structure", "turn_usage", "branch_reservations", "session_clear_generations"},
    ),
    ({"sessions", "events", "app_states", "user_states"}, {"adk_internal_metadata"}),  # Google ADK
    ({"flow_states"}, {"pending_feedback"}),  # CrewAI
)
_JOURNAL_MODE = slice(18, 20)

NOTHING_ELSE = b""


def digest_of_the_rest(image: bytearray) -> bytes | None:
    """Of all else in a database that holds such a store, or `NOTHING_ELSE`. None for any other database."""
    if not any(all(name.encode() in image for name in telling) for telling, _ in _STORES):
        return None
    with suppress(sqlite3.Error), closing(sqlite3.connect(":memory:")) as copy:
        readable = bytearray(image)
        readable[_JOURNAL_MODE] = b"\1\1"  # A database in memory can't have a write-ahead log.
        copy.deserialize(readable)
        tables = dict(
            copy.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'")
        )
        theirs = {name for telling, more in _STORES if telling <= tables.keys() for name in telling | more}
        if not theirs:
            return None
        digest, rest = hashlib.sha256(), sorted(tables.keys() - theirs)
        copy.text_factory = bytes
        for name in rest:
            digest.update(tables[name].encode())
            for row in copy.execute('SELECT * FROM "{}"'.format(name.replace('"', '""'))):
                digest.update(repr(row).encode())
        return digest.digest() if rest else NOTHING_ELSE
    return None
