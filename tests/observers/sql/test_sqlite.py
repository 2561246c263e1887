import asyncio
import contextvars
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest
import sqlalchemy

import effectspan
from effectspan.observers import libraries
from tests.support.commands import run_agent
from tests.support.steps import acted, outcome

INSERT = "INSERT INTO users VALUES (2, 'Bob')"
INSERTED, NOTHING = "users inserted", "zero_effect"


@pytest.fixture
def db(work):
    """Opened before anything is patched."""
    libraries.uninstall()
    with closing(sqlite3.connect("app.db")) as connection:
        connection.executescript(
            "CREATE TABLE users (id INTEGER PRIMARY KEY, name); INSERT INTO users VALUES (1, 'Ada')"
        )
        yield connection


def running(db, *statements):
    def act():
        for sql in statements:
            with suppress(sqlite3.Error):
                db.commit() if sql == "commit()" else db.execute(sql).fetchall()

    return act


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ([INSERT, "commit()"], INSERTED),
        ([INSERT, "COMMIT"], INSERTED),
        ([INSERT], NOTHING),
        ([INSERT, "ROLLBACK", "commit()"], NOTHING),
        (["SELECT * FROM users", "commit()"], NOTHING),
        (["UPDATE users SET name = 'x' WHERE id = 9", "commit()"], NOTHING),
        (["INSERT INTO users VALUES (1, 'again')", "commit()"], NOTHING),
        (["INSERT OR IGNORE INTO users VALUES (1, 'again')", "commit()"], NOTHING),
        ([INSERT, "INSERT OR ROLLBACK INTO users VALUES (1, 'again')", "commit()"], NOTHING),
        ([INSERT, "SAVEPOINT a", "DELETE FROM users", "ROLLBACK TO a", "commit()"], INSERTED),
        (["SAVEPOINT a", INSERT, "ROLLBACK TO a", "RELEASE a"], NOTHING),
        (["SAVEPOINT a", INSERT, "RELEASE a"], INSERTED),
        ([f"{INSERT} RETURNING id", "commit()"], INSERTED),
        (["DELETE FROM users WHERE id = 9 RETURNING id", "commit()"], NOTHING),
        (["/* x */ WITH n(id) AS (SELECT 1) DELETE FROM [users] WHERE id IN n"], "users deleted"),
        (["CREATE TABLE notes (text)"], "notes created"),
        (["CREATE TABLE IF NOT EXISTS users (id)", "DROP TABLE IF EXISTS absent"], NOTHING),
        (["BEGIN", "DROP TABLE users", "ROLLBACK"], NOTHING),
        (["CREATE TEMP TABLE users (id, name)", INSERT, "commit()", "DROP TABLE users"], NOTHING),
        (["ATTACH ':memory:' AS m", "CREATE TABLE m.t (a)", "INSERT INTO t VALUES (1)", "commit()"], NOTHING),
        (["VACUUM", "ANALYZE"], NOTHING),
    ],
)
def test_only_committed_changes_count(db, statements, expected):
    assert outcome(acted(running(db, *statements))) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"{INSERT}; SELECT ';'", INSERTED),
        (f"BEGIN; {INSERT}; ROLLBACK", NOTHING),
        ("CREATE TRIGGER t AFTER INSERT ON users BEGIN DELETE FROM users; END; SELECT 1", "t created"),
        (f"{INSERT}; nonsense", "unknown"),
    ],
)
def test_scripts(db, script, expected):
    def act():
        with suppress(sqlite3.Error):
            db.executescript(script)

    assert outcome(acted(act)) == expected


@pytest.mark.parametrize(("ids", "expected"), [([2, 3], INSERTED), ([], NOTHING), ([2, 1], NOTHING)])
def test_a_batch_in_a_context_manager(db, ids, expected):
    def act():
        with suppress(sqlite3.Error), db:
            db.cursor().executemany("INSERT INTO users VALUES (?, 'x')", ((each,) for each in ids))

    assert outcome(acted(act)) == expected


@pytest.mark.parametrize(
    ("path", "level", "expected"), [("app.db", None, INSERTED), ("app.db", "", NOTHING), (":memory:", None, NOTHING)]
)
def test_a_connection_of_the_call_itself(db, path, level, expected):
    def act():
        with closing(sqlite3.connect(path, isolation_level=level)) as own:
            own.execute("CREATE TABLE IF NOT EXISTS users (id, name)")
            own.execute(f"{INSERT} RETURNING id").fetchone()

    assert outcome(acted(act)) == expected


def test_a_commit_in_a_later_call(db, telemetry, work):
    found = acted(running(db, INSERT), running(db, "commit()"))
    assert found["artifact.uris"] == (f"sqlite://{work}/app.db#users",)
    assert (found["effect.kinds"], found["effect.evidence"]) == (("db",), "acknowledged")
    assert telemetry.verdicts("tool") == [("act", "no_change"), ("act", "changed")]


def test_the_host_may_commit_for_a_call_but_its_own_writes_are_not_work(db):
    with effectspan.run("job") as run, db:
        effectspan.tool(running(db, INSERT), name="act")()
        db.execute("DELETE FROM users")
    assert run.attributes["gen_ai.work.artifact.changes"] == ("inserted",)


def test_committing_another_runs_write_is_not_work(db):
    with effectspan.run("writer") as writer:
        effectspan.tool(running(db, INSERT), name="act")()
        other = contextvars.Context().run(acted, running(db, "commit()"))
    assert (writer.verdict, other["verdict"]) == ("changed", NOTHING)


@pytest.mark.parametrize(("ending", "expected"), [("commit", INSERTED), ("rollback", NOTHING)])
def test_under_sqlalchemy(db, ending, expected):
    engine = sqlalchemy.create_engine("sqlite:///app.db")

    def act():
        with engine.connect() as connection:
            connection.execute(sqlalchemy.text(INSERT))
            getattr(connection, ending)()

    assert outcome(acted(act)) == expected
    engine.dispose()


def test_the_host_sees_no_difference(db):
    class Own(sqlite3.Connection):
        pass

    heard = []
    db.set_trace_callback(heard.append)
    db.row_factory, db.text_factory = sqlite3.Row, bytes

    def act():
        assert dict(db.execute(f"{INSERT} RETURNING name").fetchall()[0]) == {"name": b"Bob"}
        db.commit()
        assert (type(db), type(db.cursor())) == (sqlite3.Connection, sqlite3.Cursor)
        with closing(sqlite3.connect("app.db", factory=Own)) as own:
            assert type(own) is Own
        with pytest.raises(sqlite3.ProgrammingError, match="closed"):
            own.execute(INSERT)

    assert outcome(acted(act)) == INSERTED
    assert heard == ["BEGIN ", f"{INSERT} RETURNING name", "COMMIT"]
    libraries.uninstall()
    assert type(sqlite3.Cursor.execute) is type(str.join)


def test_a_connection_that_refuses_our_questions_gives_a_gap(db, guarded):
    db.set_authorizer(lambda action, *_: sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_PRAGMA else sqlite3.SQLITE_OK)
    assert outcome(acted(running(db, INSERT, "commit()"))) == "unknown"
    assert db.execute("SELECT count(*) FROM users").fetchone() == (2,)


def test_a_write_from_no_context_is_a_gap(db):
    found = acted(lambda: contextvars.Context().run(running(db, INSERT, "commit()")))
    assert found["observation.gaps"] == ("act overlapped a database write that belongs to no tool call",)


def test_through_aiosqlite(db):
    aiosqlite = pytest.importorskip("aiosqlite")

    @effectspan.tool
    async def act(connection):
        await connection.execute(INSERT)
        await connection.commit()

    async def main():
        async with aiosqlite.connect("app.db") as connection, effectspan.run("job") as run:
            await act(connection)
        return run.verdict

    assert asyncio.run(main()) == "changed"


def test_a_backup(db):
    with closing(sqlite3.connect("copy.db")) as copy:
        assert acted(lambda: db.backup(copy))["artifact.changes"] == ("replaced",)


@pytest.mark.parametrize("mode", ["delete", "wal", "persist"])
@pytest.mark.parametrize("has_a_log", [False, True])
@pytest.mark.parametrize(
    ("statements", "count"),
    [
        ([INSERT, "commit()"], 1),
        ([INSERT, "commit()", "PRAGMA wal_checkpoint(TRUNCATE)"], 1),
        (["SELECT * FROM users"], 0),
        ([INSERT, "ROLLBACK"], 0),
        (["PRAGMA wal_checkpoint(TRUNCATE)"], 0),
    ],
)
def test_a_watched_database_is_one_file(db, work, mode, has_a_log, statements, count):
    db.execute(f"PRAGMA journal_mode = {mode}")
    if has_a_log:
        running(db, "UPDATE users SET name = 'Eve'", "commit()")()
    found = acted(running(db, *statements), watch=".")
    assert found.get("artifact.uris", ()) == (f"file://{work}/app.db",) * count
    assert found["observation.status"] == "complete"


def test_a_command_that_only_reads_and_so_checkpoints(db):
    db.close()
    connect = "import os, sqlite3; c = sqlite3.connect('app.db', isolation_level=None)"
    crash = f"{connect}; c.execute('PRAGMA journal_mode = wal'); c.execute('DELETE FROM users'); os._exit(0)"
    subprocess.run([sys.executable, "-c", crash], check=True)
    read = f"{connect}; c.execute('SELECT * FROM users').fetchall(); c.close(); sqlite3.connect('typo.db')"
    assert run_agent(f'{sys.executable} -c "{read}"').result["verdict"] == NOTHING


def test_a_repeated_statement_is_followed_through_savepoints_errors_and_calls(work):
    connection = sqlite3.connect("repeats.db")
    connection.executescript("CREATE TABLE a (n UNIQUE ON CONFLICT ROLLBACK); CREATE TABLE b (n)")

    def running(*statements):
        def tool():
            for sql in statements:
                with suppress(sqlite3.IntegrityError):
                    connection.execute(sql)

        return tool

    first, second, other = "INSERT INTO a VALUES (1)", "INSERT INTO a VALUES (2)", "INSERT INTO b VALUES (1)"
    assert outcome(acted(running(first, second, first, "BEGIN", "COMMIT"))) == "zero_effect"
    assert outcome(acted(running("BEGIN", "SAVEPOINT s", first, "ROLLBACK TO s", first, "COMMIT"))) == "a inserted"
    update = "UPDATE b SET n = 2"
    assert outcome(acted(running(update, other, update, "COMMIT"))) == "b inserted, b updated"
    acted(running(other))
    assert outcome(acted(running(other, "COMMIT"))) == "b inserted"
    connection.close()
