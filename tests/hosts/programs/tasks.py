"""The agents as Celery tasks, with a folder for a broker. As a program, it queues the tasks that it is given."""

import sys
import time
from pathlib import Path

import agents
from celery import Celery
from celery.exceptions import SoftTimeLimitExceeded

import effectspan

app = Celery("tasks", broker="filesystem://")
# Not in the working directory, where a message that is taken during a tool call may be that call's removal.
FOLDERS = dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], "../broker")
app.conf.broker_transport_options = FOLDERS | {"polling_interval": 0.05}


def answer(text):
    with open("answers.log", "a") as file:
        print(text, file=file)


@effectspan.tool
def keep_saving():
    until = time.monotonic() + 20
    while time.monotonic() < until:
        Path("state.json").write_text("{}")


@app.task(name="agent")
def agent(name):
    answer(agents.agent(name))


@app.task(name="overdue", soft_time_limit=0.3)
def overdue(name):
    try:
        with effectspan.run(name):
            keep_saving()
        answer("ran on")
    except SoftTimeLimitExceeded:
        answer("stopped")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        (overdue if name == "overdue" else agent).delay(name)
    print("null")
