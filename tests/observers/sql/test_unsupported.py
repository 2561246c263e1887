"""A client whose I/O we can't see gives a gap, and not a false zero."""

from contextlib import closing

import pytest

from tests.support.acting import act
from tests.support.steps import acted


def test_a_write_is_a_gap_and_a_read_is_not(work):
    with closing(pytest.importorskip("apsw").Connection(":memory:")) as connection:
        cursor = connection.cursor()
        assert acted(lambda: cursor.execute("SELECT 1"))["verdict"] == "zero_effect"
        found = acted(lambda: cursor.execute("CREATE TABLE notes (a text)"))
    assert found["observation.gaps"] == ("act used apsw, whose changes can't be seen",)


@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        ("-- a comment\nSELECT ifnull(1, 2)", "zero_effect"),
        ("BEGIN; EXPLAIN SELECT 1; ROLLBACK", "zero_effect"),
        ("SET NAMES utf8mb4", "zero_effect"),
        ("SET GLOBAL max_connections = 9", "unknown"),
        ("SELECT 1 UPDATE notes SET a = 1", "unknown"),
        ("SELECT 1; RENAME TABLE notes TO others", "unknown"),
        ("BEGIN close_month; END", "unknown"),
        ("SELECT pg_notify('jobs', 'done')", "unknown"),
        ("SELECT pg_catalog.pg_terminate_backend(0)", "unknown"),
    ],
)
def test_only_what_is_harmless_in_every_dialect_passes(work, sql, verdict):
    apsw = pytest.importorskip("apsw")
    with closing(apsw.Connection(":memory:")) as connection:
        assert act(lambda: connection.execute(sql), swallowing=apsw.Error).verdict == verdict
