"""psycopg2, PyMySQL, mysqlclient and DuckDB, each against the real database."""

import io
from contextlib import closing, suppress
from functools import partial

import duckdb
import psycopg2
import psycopg2.extras
import psycopg2.sql
import pytest
import sqlalchemy

from tests.support import postgres
from tests.support.steps import acted, outcome

pytestmark = pytest.mark.slow
USERS = postgres.USERS.split("; ")
INSERT, UPDATE = "INSERT INTO users VALUES (2, 'Bo', NULL)", "UPDATE users SET name = 'Al'"
MYSQL = ["pymysql", "MySQLdb"]


def connector(driver, *setup):
    """A function that connects to a new database, in which each statement commits by itself."""
    if driver == "duckdb":
        with duckdb.connect("shop.duckdb") as connection:
            connection.execute(postgres.USERS)
        return partial(duckdb.connect, "shop.duckdb")
    if driver == "psycopg2":
        url = postgres.new_database("; ".join([*USERS, *setup]))

        def connect(autocommit=True):
            connection = psycopg2.connect(url)
            connection.autocommit = autocommit
            return connection

        return connect
    module = pytest.importorskip(driver)
    from tests.support import mariadb

    return partial(module.connect, **mariadb.new_database(*USERS, *setup), autocommit=True)


def running(connection, *statements):
    """A tool that hides the database's errors."""

    def tool():
        cursor = connection if isinstance(connection, duckdb.DuckDBPyConnection) else connection.cursor()
        for each in statements:
            with suppress(Exception if each == "FAIL" else ()):
                each(connection) if callable(each) else cursor.execute(each)

    return tool


def commit(connection):
    connection.commit()


def rollback(connection):
    connection.rollback()


@pytest.mark.parametrize("driver", ["psycopg2", *MYSQL, "duckdb"])
def test_only_what_changed_and_was_committed_counts(work, driver):
    with closing(connector(driver)()) as connection:
        for statements, expected in [
            (["SELECT count(*), max(name) FROM users"], "zero_effect"),
            ([f"{UPDATE} WHERE id = 7", "DELETE FROM users WHERE name = 'it''s'"], "zero_effect"),
            (["FAIL"], "zero_effect"),
            (["BEGIN", INSERT, "ROLLBACK"], "zero_effect"),
            (["CREATE TABLE IF NOT EXISTS users (id integer)"], "zero_effect"),
            (["CREATE TEMPORARY TABLE scratch (a integer)", "INSERT INTO scratch VALUES (1)"], "zero_effect"),
            ([UPDATE], "users updated"),
            (["BEGIN", INSERT, "COMMIT"], "users inserted"),
            (["DELETE FROM users WHERE id = 2 RETURNING id"], "unknown" if driver == "MySQLdb" else "users deleted"),
            (["CREATE TABLE notes (a integer)"], "notes created"),
            (["BEGIN", INSERT], "zero_effect"),
        ]:
            assert outcome(acted(running(connection, *statements))) == expected, statements


@pytest.mark.parametrize("driver", ["psycopg2", *MYSQL])
def test_the_transactions_that_a_driver_opens(work, driver):
    with closing(connector(driver)(autocommit=False)) as connection:
        for statements, expected in [
            ([INSERT, rollback], "zero_effect"),
            (["SAVEPOINT a", INSERT, "ROLLBACK TO SAVEPOINT a", commit], "zero_effect"),
            ([UPDATE, "FAIL", commit], "zero_effect" if driver == "psycopg2" else "users updated"),
            ([lambda c: c.cursor().executemany("INSERT INTO users (id) VALUES (%s)", []), commit], "zero_effect"),
            ([lambda c: c.cursor().execute("SELECT 1 FROM users WHERE id = %(id)s", {"id": 1}), commit], "zero_effect"),
            (
                [lambda c: c.cursor().executemany("INSERT INTO users (id) VALUES (%s)", [[5], [6]]), commit],
                "users inserted",
            ),
        ]:
            assert outcome(acted(running(connection, *statements))) == expected, statements
        assert outcome(acted(running(connection, INSERT), running(connection, commit))) == "users inserted"
        assert outcome(acted(running(connection, "DELETE FROM users"))) == "zero_effect"


@pytest.mark.parametrize(
    ("driver", "scheme"),
    [("psycopg2", "postgresql+psycopg2"), ("pymysql", "mysql+pymysql"), ("MySQLdb", "mysql+mysqldb")],
)
def test_under_sqlalchemy_with_a_connection_that_the_tool_opens(work, driver, scheme):
    engine = sqlalchemy.create_engine(f"{scheme}://", creator=partial(connector(driver), autocommit=False))

    def update(number):
        with engine.begin() as connection:
            connection.execute(sqlalchemy.text(f"{UPDATE} WHERE id = :id"), {"id": number})

    assert [outcome(acted(partial(update, number))) for number in (7, 1)] == ["zero_effect", "users updated"]
    engine.dispose()


def test_the_rest_of_psycopg2(work):
    with closing(connector("psycopg2")(autocommit=False)) as connection:
        cursor = connection.cursor(cursor_factory=psycopg2.extras.RealDictCursor)
        composed = psycopg2.sql.SQL("DELETE FROM {}").format(psycopg2.sql.Identifier("users"))
        values = "INSERT INTO users (id) VALUES %s"

        def in_a_block(step):
            with connection:
                step()

        for step, expected in [
            (lambda: psycopg2.extras.execute_values(cursor, values, [[2], [3]]), "users inserted"),
            (lambda: cursor.copy_from(io.StringIO("4\n"), "users", columns=["id"]), "users inserted"),
            (lambda: cursor.copy_expert("COPY users FROM STDIN", io.StringIO()), "zero_effect"),
            (lambda: cursor.copy_expert("COPY users TO STDOUT", io.StringIO()), "zero_effect"),
            (lambda: cursor.execute(f"{UPDATE}; SELECT 1"), "unknown"),
            (lambda: cursor.callproc("pg_notify", ["jobs", "done"]), "unknown"),
            (lambda: cursor.execute(composed), "users deleted"),
        ]:
            assert outcome(acted(partial(in_a_block, step))) == expected


def test_an_insert_that_a_trigger_reroutes_is_no_zero(work):
    reroute = """
        CREATE TABLE archive (LIKE users);
        CREATE FUNCTION reroute() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN INSERT INTO archive VALUES (NEW.*); RETURN NULL; END';
        CREATE TRIGGER reroute BEFORE INSERT ON users FOR EACH ROW EXECUTE FUNCTION reroute()
    """
    with closing(connector("psycopg2", reroute)()) as connection:
        assert outcome(acted(running(connection, INSERT))) == "unknown"
        batch = "INSERT INTO users (id) SELECT p0 FROM (VALUES (8), (9)) AS given (p0)"
        assert outcome(acted(running(connection, f"{batch} ORDER BY p0"))) == "unknown"
        assert outcome(acted(running(connection, f"{batch} WHERE p0 < 0"))) == "zero_effect"


@pytest.mark.parametrize("driver", MYSQL)
def test_what_is_peculiar_to_mysql(work, driver):
    with closing(connector(driver, "CREATE TABLE old (a int) ENGINE=MyISAM")(autocommit=False)) as connection:
        for statements, expected in [
            ([r"SELECT 'it\'s; DELETE FROM users' # ; DELETE FROM users", "SET @a = 1", commit], "zero_effect"),
            (["INSERT IGNORE INTO `users` (id) VALUES (1)", commit], "zero_effect"),
            (["REPLACE INTO `users` (id) VALUES (1)", commit], "users inserted"),
            ([UPDATE, "CREATE TABLE IF NOT EXISTS users (id int)", rollback], "users updated"),
            ([INSERT, lambda connection: connection.autocommit(True)], "users inserted"),
            (["SET GLOBAL max_connections = 99"], "unknown"),
        ]:
            assert outcome(acted(running(connection, *statements))) == expected, statements
        kept = running(connection, "BEGIN", "INSERT INTO old VALUES (1)", rollback)
        assert outcome(acted(kept)) in ("old inserted", "unknown")


def test_duckdb_keeps_its_results_and_its_files_are_no_other_effect(work):
    connect, counts = connector("duckdb"), []

    def update(number):
        with connect() as connection:
            counts.append(connection.execute(f"{UPDATE} WHERE id = ?", [number]).fetchall())

    assert [outcome(acted(partial(update, number))) for number in (7, 1)] == ["zero_effect", "users updated"]
    assert counts == [[(0,)], [(1,)]]
    with connect() as connection:
        assert outcome(acted(lambda: duckdb.sql(INSERT, connection=connection))) == "users inserted"
        assert (
            outcome(acted(lambda: connection.begin().execute("DELETE FROM users"), connection.commit))
            == "users deleted"
        )
        assert outcome(acted(lambda: connection.sql("SELECT 3, 'Cy', NULL").insert_into("users"))) != "zero_effect"
        assert outcome(acted(lambda: connection.execute("COPY users TO '../users.csv'"))) != "zero_effect"
    assert outcome(acted(lambda: duckdb.execute("CREATE OR REPLACE TABLE in_memory AS SELECT 1"))) == "zero_effect"
