"""PyMongo against a real MongoDB. It is a replica set of one, since transactions need that."""

import asyncio
import uuid
from contextlib import suppress

import pytest

from tests.support.acting import act, effects, gaps
from tests.support.servers import BUILD, Server, eventually, free_port
from tests.support.steps import acted, outcome

pymongo = pytest.importorskip("pymongo")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not (BUILD / "mongod").exists(), reason="run `make services`")]
RENAME = {"$set": {"name": "Al"}}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("mongodb"), free_port()
    options = ["--bind_ip", "127.0.0.1", "--port", port, "--dbpath", folder, "--nounixsocket", "--replSet", "one"]
    url = f"mongodb://127.0.0.1:{port}/?directConnection=true"
    with Server("mongod", [*options, "--setParameter", "enableTestCommands=1"], folder, [port]):
        with pymongo.MongoClient(url) as client:
            client.admin.command(
                "replSetInitiate", {"_id": "one", "members": [{"_id": 0, "host": f"127.0.0.1:{port}"}]}
            )
            eventually(lambda: client.admin.command("hello")["isWritablePrimary"])
        yield url


@pytest.fixture
def users(url):
    with pymongo.MongoClient(url, retryWrites=False) as client:
        collection = client[f"test{uuid.uuid4().hex}"].users
        collection.insert_one({"_id": 1, "name": "Ada"})
        yield collection


def test_the_counts_in_a_reply_decide(work, users):
    def insert(*numbers):
        with suppress(pymongo.errors.BulkWriteError):
            users.insert_many([{"_id": number} for number in numbers], ordered=False)

    unacknowledged = users.with_options(write_concern=pymongo.WriteConcern(w=0))
    for step, expected in [
        (lambda: (users.find_one(), users.count_documents({}), users.distinct("name")), "zero_effect"),
        (lambda: (users.update_one({"_id": 7}, RENAME), users.delete_many({"_id": 7})), "zero_effect"),
        (lambda: users.find_one_and_update({"_id": 7}, RENAME), "zero_effect"),
        (lambda: insert(1), "zero_effect"),
        (lambda: users.database.drop_collection("missing"), "zero_effect"),
        (lambda: insert(1, 2), "users inserted"),
        (lambda: list(users.find(batch_size=1)), "zero_effect"),
        (lambda: users.update_one({"_id": 1}, RENAME), "users updated"),
        (lambda: users.update_one({"_id": 1}, RENAME), "zero_effect"),
        (lambda: users.update_one({"_id": 3}, RENAME, upsert=True), "users inserted"),
        (lambda: users.find_one_and_delete({"_id": 3}), "users deleted"),
        (lambda: users.create_index("name"), "users altered"),
        (lambda: users.create_index("name"), "zero_effect"),
        (lambda: users.aggregate([{"$out": "copy"}]), "copy replaced"),
        (lambda: users.aggregate([{"$merge": "copy"}]), "unknown"),
        (lambda: users.database.copy.drop(), "copy dropped"),
        (lambda: unacknowledged.insert_one({}), "unknown"),
    ]:
        assert outcome(acted(step)) == expected, step.__code__.co_firstlineno


@pytest.mark.parametrize(("end", "expected"), [("commit", "users updated"), ("abort", "zero_effect")])
def test_a_transaction_counts_once_it_is_committed(work, users, end, expected):
    with users.database.client.start_session() as session:
        session.start_transaction()
        found = acted(lambda: users.update_one({}, RENAME, session=session), getattr(session, f"{end}_transaction"))
    assert outcome(found) == expected


def test_a_write_that_got_no_answer_is_a_gap(users):
    failure = {"failCommands": ["insert"], "closeConnection": True}
    users.database.client.admin.command("configureFailPoint", "failCommand", mode={"times": 1}, data=failure)
    assert act(lambda: users.insert_one({}), swallowing=pymongo.errors.AutoReconnect).verdict == "unknown"


def test_a_client_that_the_tool_makes_leaves_no_gap(url, users):
    name = users.database.name

    def update():
        with pymongo.MongoClient(url) as client:
            client[name].users.update_one({}, RENAME)

    async def delete():
        async with pymongo.AsyncMongoClient(url) as client:
            await client[name].users.delete_one({})

    uri = f"mongodb://localhost:{users.database.client.address[1]}/{name}#users"
    for step, change in ((update, "updated"), (lambda: asyncio.run(delete()), "deleted")):
        run = act(step)
        assert (effects(run), gaps(run)) == ([(uri, change)], [])
