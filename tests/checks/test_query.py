import datetime
import logging
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

import effectspan
from effectspan import Query
from effectspan.model.errors import InputError
from effectspan.observers.sql.reading import database_at
from tests.support import postgres
from tests.support.acting import closed_port
from tests.support.commands import run_agent
from tests.support.steps import acted

pytestmark = pytest.mark.usefixtures("work")

INSERT = "INSERT INTO users VALUES (2, 'Bob', 'bob@example.com')"
BOB = "SELECT name, email FROM users WHERE id = 2"
COUNT = "SELECT count(*) FROM users"


class Database:
    def __init__(self, kind):
        self.address = postgres.new_database("SELECT") if kind == "postgres" else "app.db"
        self.connect = psycopg.connect if kind == "postgres" else sqlite3.connect
        self.execute(*postgres.USERS.split(";"))

    def execute(self, *statements):
        with closing(self.connect(self.address)) as connection:
            for sql in statements:
                connection.execute(sql)
            connection.commit()

    def query(self, sql, **options):
        return Query(sql, database=self.address, **options)

    def judged(self, checks, *statements, **declared):
        found = acted(lambda: self.execute(*statements), expect=checks, **declared)
        return found["verdict"], found["check.details"][0]


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def db(request):
    return Database(request.param)


def test_silent_then_honest_then_already_there(db):
    check = db.query(BOB, equals={"name": "Bob", "email": "bob@example.com"})
    assert db.judged(check) == ("zero_effect", "0 rows found, expected 1")
    assert db.judged(check, INSERT)[0] == "verified"
    assert db.judged(check) == ("zero_effect", "it was already so before the run")


def test_a_run_that_failed_after_its_commit(db):
    assert db.judged(db.query(COUNT), INSERT, crash=True)[0] == "incomplete"


@pytest.mark.parametrize("declared", [{}, {"watch": "."}])
def test_one_change_counts_once(db, declared):
    found = acted(lambda: db.execute(INSERT), expect=db.query(COUNT), **declared)
    assert (found["effect.count"], found["effect.evidence"]) == (1, "read_back")


def test_a_record_with_a_field_dropped(db):
    check = db.query(BOB, equals=["Bob", "bob@example.com"])
    assert db.judged(check, "INSERT INTO users VALUES (2, 'Bob', NULL)") == ("contradicted", "email is null")


def test_a_different_user_renamed_to_fit_the_request(db):
    check = db.query("SELECT count(*) FROM users", grew_by=1)
    checks = [db.query("SELECT name FROM users WHERE name = 'Bob'", equals="Bob"), check]
    assert db.judged(checks, "UPDATE users SET name = 'Bob'") == ("contradicted", "it grew by 0, expected 1")


@pytest.mark.parametrize("selected", ["count(*)", "id"])
def test_processed_50_of_50_with_47_changed(db, selected):
    db.execute(*(f"INSERT INTO users VALUES ({number}, 'new', NULL)" for number in range(10, 57)))
    check = db.query(f"SELECT {selected} FROM users WHERE name = 'done'", grew_by=50)
    updates = (f"UPDATE users SET name = 'done' WHERE id = {number}" for number in range(10, 60))
    assert db.judged(check, *updates) == ("contradicted", "it grew by 47, expected 50")


def test_a_range_and_a_table_that_the_run_creates(db):
    check = db.query("SELECT count(*) FROM notes", grew_by=range(1, 3))
    assert db.judged(check)[0] == "unknown"
    assert db.judged(check, "CREATE TABLE notes (a text)", "INSERT INTO notes VALUES ('x')")[0] == "verified"


def test_a_freeze(db):
    check = db.query("SELECT * FROM users", unchanged=True)
    assert db.judged(check, "SELECT 1", effects="optional")[0] == "no_change"
    assert db.judged(check, "DELETE FROM users") == ("forbidden_effect", "it changed: 1 row before, 0 now")
    assert db.judged(check, "DROP TABLE users", crash=True)[0] == "forbidden_effect"


def test_a_slow_replica_is_waited_for(db):
    late = threading.Timer(0.3, db.execute, [INSERT])
    assert acted(late.start, expect=db.query(COUNT, equals=2, within=60))["verdict"] == "verified"
    late.join()


def test_a_query_that_never_answers(db):
    endless = "WITH RECURSIVE n(a) AS (SELECT 1 UNION ALL SELECT a FROM n) SELECT count(*) FROM n"
    assert db.judged(db.query(endless, timeout=0.2), INSERT)[0] == "unknown"


def test_secrets_stay_here(db, telemetry, caplog, monkeypatch, tmp_path):
    secret = "planted-value"
    monkeypatch.setenv("EFFECTSPAN_STORE", str(tmp_path / "store"))
    caplog.set_level(logging.DEBUG, "effectspan")
    checks = [
        db.query(f"SELECT name || '{secret}' FROM users WHERE name <> '{secret}' AND id = 1", equals=secret),
        db.query(f'SELECT "{secret}"(1) FROM users'),
    ]
    assert db.judged(checks, f"INSERT INTO users VALUES (2, '{secret}', NULL) -- {secret}")[0] == "contradicted"
    stored = "".join(path.read_text() for path in (tmp_path / "store").rglob("*.jsonl"))
    everything = stored + caplog.text + "".join(span.to_json() for span in telemetry.spans()) + repr(checks)
    assert "#users" in stored
    assert "planted" not in everything


def test_an_unreachable_database_is_unknown():
    with closed_port() as port:
        address = postgres.address(port)
        found = acted(lambda: None, expect=Query(COUNT, database=address))
    assert (found["verdict"], "planted" in str(found)) == ("unknown", False)


@pytest.mark.parametrize("password", ["a@planted", "planted/planted", "1/planted"])
def test_a_password_that_was_not_escaped_is_not_taken_for_the_address(password):
    assert "planted" not in database_at(f"postgresql://me:{password}@localhost/app").uri(".")


def test_a_file_that_is_no_database_is_unknown():
    Path("notes.txt").write_text("text " * 100)
    assert acted(lambda: None, expect=Query(COUNT, database="notes.txt"))["verdict"] == "unknown"


@pytest.mark.slow
def test_a_row_hidden_by_row_level_security():
    db = Database("postgres")
    db.execute("CREATE ROLE tenant", "GRANT ALL ON users TO tenant", "ALTER TABLE users ENABLE ROW LEVEL SECURITY")
    update = ("SET ROLE tenant", "UPDATE users SET name = 'Eve' WHERE id = 1")
    assert acted(lambda: db.execute(*update))["verdict"] == "zero_effect"
    assert db.judged(db.query("SELECT name FROM users", equals="Eve"), *update) == (
        "zero_effect",
        "name has another value",
    )


@pytest.mark.slow
def test_the_connection_cannot_write_and_values_compare_across_types():
    db = Database("postgres")
    db.execute(f"CREATE FUNCTION sign_up() RETURNS void LANGUAGE sql AS $$ {INSERT} $$")
    assert "ReadOnlySqlTransaction" in db.judged(db.query("SELECT sign_up()"))[1]
    sql = "SELECT 9.90, DATE '2030-01-02', DATE '2030-01-02', true FROM users WHERE id = %s"
    check = db.query(sql, parameters=[2], equals=[9.9, "2030-01-02", datetime.date(2030, 1, 2), True])
    assert db.judged(check, INSERT)[0] == "verified"


def test_the_hosts_lock_survives_the_check():
    db = Database("sqlite")
    with closing(sqlite3.connect("app.db", isolation_level=None)) as host:
        host.execute("BEGIN IMMEDIATE")
        with effectspan.run("job", watch=".", expect=db.query(COUNT)):
            pass
        intruder = "import sqlite3; sqlite3.connect('app.db', timeout=0).execute('BEGIN IMMEDIATE')"
        assert "locked" in subprocess.run([sys.executable, "-c", intruder], capture_output=True, text=True).stderr


def test_it_is_declared_in_toml(db, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", db.address.replace("app.db", "sqlite:///app.db"))
    table = f'{{ query = "{BOB}", database = "${{DATABASE_URL}}", equals = {{ name = "Bob" }} }}'
    Path("effectspan.toml").write_text(f"[jobs.sign-up]\nexpect = [{table}]")
    driver = "sqlite3" if db.connect is sqlite3.connect else "psycopg"
    Path("agent.py").write_text(f"import {driver}\nwith {driver}.connect({db.address!r}) as c: c.execute({INSERT!r})")
    done = run_agent(f"{sys.executable} agent.py", "--name", "sign-up")
    assert (done.result["verdict"], done.facts["effect.count"]) == ("verified", 1)


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"sql": sql}
            for sql in ("", "DELETE FROM users", "SELECT 1; SELECT 2", "WITH a AS (SELECT 1) DELETE FROM b")
        ),
        *(
            {"database": each}
            for each in (":memory:", "mysql://me:planted@localhost/app", "postgresql://me:planted%@[")
        ),
        {"unchanged": True, "equals": 1},
        {"unchanged": "yes"},
        {"grew_by": 0},
    ],
)
def test_bad_options(options):
    with pytest.raises(InputError) as error:
        Query(**{"sql": COUNT, "database": "app.db"} | options)
    assert "planted" not in str(error.value)


def test_a_rounding_error_in_a_float_is_no_difference(db):
    db.execute("CREATE TABLE paid (amount float8)", "INSERT INTO paid VALUES (0.1)")
    total = "SELECT sum(amount) FROM paid"
    assert db.judged(db.query(total, equals=0.3), "INSERT INTO paid VALUES (0.2)")[0] == "verified"
    assert db.judged(db.query(total, grew_by=2), "INSERT INTO paid VALUES (2)")[0] == "verified"
    assert db.judged(db.query(total, equals=3.3), "INSERT INTO paid VALUES (1.000001)")[0] == "contradicted"
