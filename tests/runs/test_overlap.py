import asyncio
import contextvars
import os
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from pathlib import Path

import anyio
import pytest

import effectspan
from tests.support.commands import sh

pytestmark = pytest.mark.usefixtures("work")
scoped_or_not = pytest.mark.parametrize("scope", [{}, {"watch": "out"}], ids=["no scope", "one folder"])


@effectspan.tool
def write(name, text="x"):
    if name:
        Path("out", name).write_text(text)


def together(*jobs):
    """Each job is a scope and a body. All the runs are open while all the bodies run."""
    barrier = threading.Barrier(len(jobs), timeout=60)

    def one(scope, body):
        with effectspan.run("job", **scope) as run:
            barrier.wait()
            body()
            barrier.wait()
        return run.verdict

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(one, *zip(*jobs, strict=True)))


@scoped_or_not
def test_threads_do_not_share_credit(scope):
    jobs = [(scope, lambda n=n: write(f"{n}" if n % 2 else None)) for n in range(24)]
    assert together(*jobs) == ["zero_effect", "changed"] * 12


@scoped_or_not
def test_tasks_do_not_share_credit(scope):
    async def one(number, barrier):
        async with effectspan.run("job", **scope) as run:
            await barrier.wait()
            await asyncio.to_thread(write, f"{number}" if number % 2 else None)
            await barrier.wait()
        return run.verdict, run.attributes["gen_ai.work.effect.count"]

    async def main():
        barrier = asyncio.Barrier(24)
        return await asyncio.gather(*(one(number, barrier) for number in range(24)))

    assert asyncio.run(main()) == [("zero_effect", 0), ("changed", 1)] * 12


@scoped_or_not
def test_rewriting_a_file_earns_nothing_when_another_run_then_changes_it(scope):
    rewritten = threading.Event()
    idle = (scope, lambda: (write("old.md", "old\n"), rewritten.set()))
    busy = (scope, lambda: (rewritten.wait(), write("old.md", "new\n")))
    assert together(idle, busy) == ["zero_effect", "changed"]


def test_a_change_that_nobody_can_be_credited_with_is_a_gap_for_each():
    assert together(({"watch": "out"}, lambda: sh("echo x > out/a")), ({"watch": "."}, lambda: None)) == ["unknown"] * 2


def test_runs_with_separate_scopes_do_not_blind_each_other():
    first, second = ({"expect": "out/*.md"}, lambda: sh("echo x > out/a.md")), ({"expect": "out/*.csv"}, lambda: None)
    assert together(first, second) == ["verified", "zero_effect"]


def test_another_runs_write_does_not_break_a_forbid():
    assert together(({"forbid": "out"}, lambda: write("../a")), ({}, lambda: write("b"))) == ["changed", "changed"]


def test_parallel_calls_of_one_run(telemetry):
    barrier = threading.Barrier(3, timeout=60)

    def overlapping(name, body):
        return effectspan.tool(lambda: (barrier.wait(), body(), barrier.wait()), name=name)

    calls = [
        overlapping("direct", lambda: Path("out/a").write_text("x")),
        overlapping("shell", lambda: sh("echo x > out/b")),
        overlapping("idle", lambda: None),
    ]
    with effectspan.run("job", watch="out") as run, ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda call: call(), calls))
    assert dict(telemetry.verdicts("tool")) == {"direct": "changed", "shell": "unknown", "idle": "unknown"}
    assert run.attributes["gen_ai.work.effect.count"] == 2
    assert {span.parent.span_id for span in telemetry.spans("tool")} == {telemetry.spans("run")[0].context.span_id}


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ThreadPool])
def test_a_shared_pool_works_for_whoever_submits(kind):
    with effectspan.run("creator") as creator:
        pool = kind(1)
        list(pool.map(write, [None]))
        others = []
        thread = threading.Thread(target=lambda: others.extend(together(({}, lambda: list(pool.map(write, "a"))))))
        with effectspan.context.operations.muted():  # as a thread that was started before any run
            thread.start()
        thread.join()
    with pool:
        assert (creator.verdict, others) == ("zero_effect", ["changed"])


def test_a_thread_that_a_tool_starts_works_for_it(telemetry):
    @effectspan.tool
    def delegate():
        thread = threading.Thread(target=Path("a").write_text, args=["x"])
        thread.start()
        thread.join()

    delegate()
    assert telemetry.verdicts("tool") == [("delegate", "changed")]


@pytest.mark.parametrize("job", [lambda: write("a"), lambda: Path("a").write_text("x")], ids=["a tool", "a write"])
def test_work_through_a_queue_is_a_gap_and_never_a_zero(job):
    jobs = queue.Queue()
    threading.Thread(target=lambda: (jobs.get()(), jobs.task_done())).start()
    with effectspan.run("job") as run:
        effectspan.tool(lambda: (jobs.put(job), jobs.join()))()
    assert run.verdict == "unknown"


def test_a_task_that_outlives_its_call_counts_for_the_run_alone(telemetry):
    async def later():
        Path("a").write_text("x")

    @effectspan.tool
    async def start():
        return asyncio.create_task(later())

    async def main():
        with effectspan.run("job"):
            await (await start())

    asyncio.run(main())
    assert telemetry.verdicts("tool") + telemetry.verdicts("run") == [("start", "no_change"), ("job", "changed")]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_neither_steals_events_nor_ends_the_run(telemetry):
    with effectspan.run("job", watch="out") as run:
        if (child := os.fork()) == 0:
            write("a")
            run.__exit__(None, None, None)
            os._exit(len(telemetry.spans("run")))
        assert os.waitpid(child, 0)[1] == 0
    assert run.verdict == "changed"


@pytest.mark.parametrize(("scope", "verdict"), [({}, "unknown"), ({"expect": "out/a"}, "verified")])
def test_a_job_that_another_runs_worker_does_is_never_a_zero(scope, verdict):
    async def main():
        jobs, finished = asyncio.Queue(), asyncio.Event()

        async def worker():
            write(await jobs.get())
            jobs.task_done()

        async def owner():
            with effectspan.run("owner"):
                await asyncio.gather(worker(), finished.wait())

        owning = asyncio.create_task(owner())
        await asyncio.sleep(0)
        async with effectspan.run("job", **scope) as run:
            await jobs.put("a")
            await jobs.join()
        finished.set()
        await owning
        return run.verdict

    assert asyncio.run(main()) == verdict


def test_runs_inside_interleaved_generators_stay_apart(telemetry):
    def stream(name, file):
        with effectspan.run(name):
            yield
            write(file)
            yield

    def consume():
        streams = [stream("honest", "a"), stream("silent", None)]
        for _ in range(3):
            for each in streams:
                next(each, None)

    contextvars.copy_context().run(consume)
    assert telemetry.verdicts("run") == [("honest", "changed"), ("silent", "zero_effect")]


def test_an_anyio_worker_does_not_belong_to_the_run_that_started_it():
    @effectspan.tool
    async def save(name, done, go_on):
        await anyio.to_thread.run_sync(lambda: name and Path("out", name).write_text("x"))
        done.set()
        await go_on.wait()

    async def job(name, done, go_on):
        async with effectspan.run("job") as run:
            await save(name, done, go_on)
        return run.verdict

    async def main():
        first_is_done, second_is_done = asyncio.Event(), asyncio.Event()
        first = asyncio.create_task(job("a.md", first_is_done, second_is_done))
        await first_is_done.wait()  # Its call is still open, and its worker is free.
        return await job("", second_is_done, second_is_done), await first

    assert asyncio.run(main()) == ("zero_effect", "changed")
