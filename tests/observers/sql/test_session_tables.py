"""A framework's checkpoints in a watched SQLite file are not work, and the application's rows beside them are."""

import sqlite3
from contextlib import closing

import pytest

import effectspan


def verdict(journal, tables, written):
    with closing(sqlite3.connect("out/state.sqlite", isolation_level=None)) as database:
        database.execute(f"PRAGMA journal_mode = {journal}")
        for table in tables:
            database.execute(f"CREATE TABLE {table} (value)")
        with effectspan.run("job", watch="out") as run:
            for table in written:
                database.execute(f"INSERT INTO {table} VALUES (1)")
    return run.verdict


@pytest.mark.parametrize(
    ("journal", "tables", "written", "expected"),
    [
        ("WAL", ["checkpoints", "writes"], ["checkpoints"], "zero_effect"),
        ("DELETE", ["checkpoints", "writes"], ["checkpoints"], "zero_effect"),
        ("WAL", ["checkpoints", "writes", "orders"], ["checkpoints"], "zero_effect"),
        ("WAL", ["checkpoints", "writes", "orders"], ["checkpoints", "orders"], "changed"),
        ("DELETE", ["checkpoints", "writes", "orders"], ["checkpoints"], "unknown"),
        ("DELETE", ["checkpoints", "rewrites"], ["checkpoints"], "changed"),
    ],
)
def test_only_the_applications_tables_count(work, journal, tables, written, expected):
    assert verdict(journal, tables, written) == expected
