import asyncio
import contextvars
from contextlib import suppress

import asyncpg
import psycopg
import pytest
import sqlalchemy
from sqlalchemy.ext.asyncio import create_async_engine

import effectspan
from effectspan.observers import libraries
from tests.support import postgres
from tests.support.steps import acted, outcome
from tests.support.telemetry import facts

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("work")]

INSERT = "INSERT INTO users VALUES (2, 'Bob')"
DUPLICATE = "INSERT INTO users VALUES (1, 'again')"
INSERTED, NOTHING = "users inserted", "zero_effect"
SETUP = f"""
    DROP SCHEMA public CASCADE; CREATE SCHEMA public; {postgres.USERS};
    CREATE TABLE orders (owner integer REFERENCES users DEFERRABLE INITIALLY DEFERRED);
    CREATE FUNCTION sign_up() RETURNS void LANGUAGE sql AS $$ {INSERT}; $$
"""

CASES = [
    ([INSERT], INSERTED),
    (["BEGIN", INSERT, "COMMIT"], INSERTED),
    (["BEGIN", INSERT], NOTHING),
    (["BEGIN", INSERT, "ROLLBACK"], NOTHING),
    (["BEGIN", INSERT, DUPLICATE, "COMMIT"], NOTHING),
    (["BEGIN", INSERT, "SAVEPOINT a", DUPLICATE, "ROLLBACK TO a", "COMMIT"], INSERTED),
    (["BEGIN", "SAVEPOINT a", INSERT, "ROLLBACK TO SAVEPOINT a", "COMMIT"], NOTHING),
    (["BEGIN", "INSERT INTO orders VALUES (9)", "COMMIT"], NOTHING),
    (["BEGIN", INSERT, "COMMIT AND CHAIN", "DELETE FROM users", "ROLLBACK"], INSERTED),
    (["UPDATE users SET name = 'x' WHERE id = 9"], NOTHING),
    ([f"{DUPLICATE} ON CONFLICT DO NOTHING"], NOTHING),
    (["SELECT count(*), 'delete from users' FROM users FOR UPDATE", "SELECT lower(name) FROM users"], NOTHING),
    (["UPDATE public.users SET name = $$a;b$$ RETURNING id"], "public.users updated"),
    (["WITH gone AS (DELETE FROM users RETURNING id) SELECT id FROM gone"], "users deleted"),
    (["WITH gone AS (DELETE FROM users WHERE false RETURNING id) SELECT id FROM gone"], NOTHING),
    (["WITH gone AS (DELETE FROM users RETURNING id) SELECT count(*) FROM gone"], "unknown"),
    (["SELECT sign_up()"], "unknown"),
    (["BEGIN", "SELECT sign_up()", "ROLLBACK"], NOTHING),
    (["CREATE TABLE IF NOT EXISTS notes (a text)"], "notes created"),
    (["CREATE TABLE IF NOT EXISTS users (a text)", "DROP TABLE IF EXISTS absent"], NOTHING),
    (["TRUNCATE orders"], "orders truncated"),
    (["CREATE TEMP TABLE t (a int)", "INSERT INTO t VALUES (1)", "DROP TABLE t"], NOTHING),
]


@pytest.fixture(scope="module")
def database():
    return postgres.new_database()


@pytest.fixture
def url(database):
    postgres.execute(database, SETUP)
    libraries.uninstall()
    return database


def awaited(act, connect):
    """The outcome of one async tool call, on something that was connected before the run."""

    async def main():
        connection = await connect()
        async with effectspan.run("job") as run:
            await effectspan.tool(act, name="act")(connection)
        await (getattr(connection, "dispose", None) or connection.close)()
        return outcome(facts(run.attributes))

    return asyncio.run(main())


@pytest.mark.parametrize(("statements", "expected"), CASES)
def test_psycopg(url, statements, expected):
    def act():
        for sql in statements:
            with suppress(psycopg.Error):
                connection.execute(sql)

    with psycopg.connect(url, autocommit=True) as connection:
        assert outcome(acted(act)) == expected


@pytest.mark.parametrize("method", ["execute", "fetchval"])
@pytest.mark.parametrize(("statements", "expected"), CASES)
def test_asyncpg(url, method, statements, expected):
    async def act(connection):
        for sql in statements:
            with suppress(asyncpg.PostgresError):
                await getattr(connection, method)(sql)

    assert awaited(act, lambda: asyncpg.connect(url)) == expected


def swallowing_an_error(connection):
    connection.execute(INSERT)
    with suppress(psycopg.Error):
        connection.execute(DUPLICATE)


def nested(connection):
    with connection.transaction():
        connection.execute(INSERT)
        with connection.transaction(force_rollback=True):
            connection.execute("DELETE FROM users")


def nested_in_a_pipeline(connection):
    with connection.pipeline():
        nested(connection)


def batch(*ids):
    return lambda connection: connection.cursor().executemany("INSERT INTO users VALUES (%s)", [[id] for id in ids])


def copying(*ids):
    def act(connection):
        with connection.cursor().copy("COPY users (id) FROM STDIN") as copy:
            for each in ids:
                copy.write_row([each])

    return act


@pytest.mark.parametrize("autocommit", [False, True])
@pytest.mark.parametrize(
    "body",
    [
        *(swallowing_an_error, nested, nested_in_a_pipeline, batch(2, 3), batch(2, 1), batch()),
        *(copying(2), copying(2, 1), copying()),
        lambda connection: list(connection.cursor().stream(f"{INSERT} RETURNING id")),
        lambda connection: connection.execute(f"SELECT 1; {INSERT}; DELETE FROM users WHERE false"),
        lambda connection: connection.execute(f"{INSERT}; {DUPLICATE}"),
        lambda connection: (connection.execute(INSERT), connection.rollback()),
        lambda connection: (connection.execute(INSERT), connection.close()),
    ],
)
def test_psycopg_agrees_with_the_database(url, body, autocommit):
    def act():
        with suppress(psycopg.Error), psycopg.connect(url, autocommit=autocommit) as connection:
            body(connection)

    assert outcome(acted(act)) == (INSERTED if postgres.execute(url, "SELECT id FROM users WHERE id = 2") else NOTHING)


def test_async_psycopg(url):
    async def act(connection):
        async with connection.cursor().copy("COPY users (id) FROM STDIN") as copy:
            await copy.write_row([2])
        await connection.execute("DELETE FROM users WHERE id = 1")
        await connection.commit()

    assert awaited(act, lambda: psycopg.AsyncConnection.connect(url)) == f"{INSERTED}, users deleted"


def test_a_commit_in_a_later_call(url, telemetry):
    with psycopg.connect(url) as connection:
        found = acted(lambda: connection.execute(INSERT), connection.commit)
    assert found["artifact.uris"] == (f"postgresql://localhost:{url.rpartition(':')[2]}#users",)
    assert telemetry.verdicts("tool") == [("act", "no_change"), ("act", "changed")]


def test_a_write_from_no_context_is_a_gap(url):
    assert outcome(acted(lambda: contextvars.Context().run(postgres.execute, url, INSERT))) == "unknown"


def test_a_connection_that_breaks_in_its_commit_is_a_gap(url):
    def act():
        connection.execute(INSERT)
        postgres.execute(url, f"SELECT pg_terminate_backend({connection.info.backend_pid}, 60000)")
        with suppress(psycopg.Error):
            connection.commit()

    connection = psycopg.connect(url)
    assert outcome(acted(act)) == "unknown"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (lambda pool: pool.execute("INSERT INTO users VALUES ($1)", 2), INSERTED),
        (lambda pool: pool.fetch("UPDATE users SET name = $1", "Eve"), "users updated"),
        (lambda pool: pool.fetch("SELECT $1::text[], * FROM users", ["a"]), NOTHING),
        (lambda pool: pool.executemany("INSERT INTO users VALUES ($1)", [[2], [3]]), INSERTED),
        (lambda pool: pool.executemany("INSERT INTO users VALUES ($1)", [[2], [1]]), NOTHING),
        (lambda pool: pool.executemany("INSERT INTO users VALUES ($1)", []), NOTHING),
        (lambda pool: pool.executemany("DELETE FROM users WHERE id = $1", [[9]]), "unknown"),
        (lambda pool: pool.execute("INSERT INTO users VALUES ($1)", "no number"), NOTHING),
        (lambda pool: pool.copy_records_to_table("users", records=[(2, "Bob", None)]), INSERTED),
    ],
)
def test_an_asyncpg_pool_that_connects_inside_the_call(url, body, expected):
    async def act(pool):
        with suppress(asyncpg.PostgresError):
            await body(pool)

    assert awaited(act, lambda: asyncpg.create_pool(url, min_size=0)) == expected


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg"])
@pytest.mark.parametrize(("ending", "expected"), [("commit", INSERTED), ("rollback", NOTHING)])
def test_under_sqlalchemy(url, driver, ending, expected):
    async def connect():
        return create_async_engine(url.replace("postgresql", f"postgresql+{driver}"), pool_pre_ping=True)

    async def act(engine):
        async with engine.connect() as connection:
            await connection.execute(sqlalchemy.text(INSERT))
            nested = await connection.begin_nested()
            await connection.execute(sqlalchemy.text("DELETE FROM users"))
            await nested.rollback()
            await getattr(connection, ending)()

    assert awaited(act, connect) == expected
