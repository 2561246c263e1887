"""A client whose I/O we can't see gives a gap, and not a false zero."""

import pytest

from tests.support import postgres
from tests.support.steps import acted


@pytest.mark.parametrize("client", ["apsw", "duckdb", pytest.param("psycopg2", marks=pytest.mark.slow)])
def test_a_write_is_a_gap_and_a_read_is_not(work, client):
    address = postgres.new_database() if client == "psycopg2" else ":memory:"
    module = pytest.importorskip(client)
    connection = (getattr(module, "connect", None) or module.Connection)(address)
    cursor = connection.cursor()
    assert acted(lambda: cursor.execute("SELECT 1"))["verdict"] == "zero_effect"
    found = acted(lambda: cursor.execute("CREATE TABLE notes (a text)"))
    assert found["observation.gaps"] == (f"act used {client}, whose changes can't be seen",)
    connection.close()
