import os
import threading

import effectspan
from effectspan.context.operations import open_operations
from effectspan.runtime import Runtime, runtime
from effectspan.settings import Settings, settings


def test_a_reset_takes_down_later_parts_first():
    own, order = Runtime(), []
    for name in ("first", "second"):
        own.add(name, name, reset=order.append)
    own.reset()
    assert order == ["second", "first"]


def test_uninstrument_leaves_no_setting_and_no_patch(work):
    untouched = os.remove
    effectspan.instrument(watch="out", store=work / "store", send_back=2)
    assert os.remove is not untouched
    effectspan.uninstrument()
    assert os.remove is untouched
    assert settings == Settings(sees_tools=settings.wraps_tools, wraps_tools=settings.wraps_tools)


def test_a_forked_child_has_neither_its_parents_runs_nor_its_held_locks(work):
    held, done = threading.Event(), threading.Event()

    def hold():
        with runtime.lock:
            held.set()
            done.wait()

    with effectspan.run("job"):
        threading.Thread(target=hold).start()
        held.wait()
        if not (child := os.fork()):
            with runtime.lock:
                os._exit(len(open_operations))
        done.set()
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0
