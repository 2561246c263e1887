import subprocess

import psutil
import pytest

from effectspan import processes


def test_output_is_given_whole_or_cut_or_to_a_listener():
    script, heard = "cat; echo warning >&2; exit 3", []
    whole = processes.run(script, stdin=b"question", timeout=30)
    assert (whole.returncode, whole.stdout, whole.stderr) == (3, b"question", b"warning\n")
    cut = processes.run(script, stdin=b"question", limit=5, timeout=30)
    assert (cut.stdout, cut.stderr) == (b"quest", b"warning\n")
    assert processes.run(script, stdin=b"question", output=heard.append, timeout=None).returncode == 3
    assert b"".join(heard) == b"questionwarning\n"


def test_a_signal_is_reported_as_a_shell_does():
    assert processes.shell_status(processes.run("kill -9 $$", timeout=30).returncode) == 137


@pytest.mark.parametrize("options", [{}, {"limit": 1}, {"output": print}, {"grace": 5}])
def test_a_command_that_runs_out_of_time_is_ended(options):
    started = []
    with pytest.raises(subprocess.TimeoutExpired):
        processes.run(["sleep", "60"], timeout=0.05, on_start=started.append, **options)
    assert started[0].returncode == (-15 if "grace" in options else -9)


def test_a_descendant_that_left_the_group_is_ended_too():
    script = "setsid sh -c 'echo $$; exec sleep 60' & wait"
    with subprocess.Popen(script, shell=True, stdout=subprocess.PIPE, start_new_session=True) as child:
        stray = psutil.Process(int(child.stdout.readline()))
        processes.end_family(child, grace=30)
    assert not stray.is_running() or stray.status() == psutil.STATUS_ZOMBIE
