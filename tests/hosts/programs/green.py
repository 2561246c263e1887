"""Concurrent runs under gevent or eventlet, which patches the process `before` or `after` effectspan has."""

import json
import socket
import subprocess
import sys
from importlib import import_module

name, order = sys.argv[1:]
library = import_module(name)
patch = import_module("gevent.monkey").patch_all if name == "gevent" else library.monkey_patch

if order == "before":
    patch()
agents, effectspan = import_module("agents"), import_module("effectspan")
agents.agent("honest")
if order == "after":
    patch()


def in_a_green_thread(function, *arguments):
    thread = library.spawn(function, *arguments)
    return thread.get if name == "gevent" else thread.wait


def send_bytes():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        with socket.create_connection(listener.getsockname()) as connection:
            connection.sendall(b"job")


def watched():
    with effectspan.run("watched", watch="out"), open("out/report.md", "w") as file:
        file.write("Total: 3")


pending = in_a_green_thread(agents.agent, "honest")
subprocess.run(["true"])  # Its child must not run the agent too.
pending()
answers = [wait() for wait in [in_a_green_thread(agents.agent, each) for each in ["honest", "silent"] * 4]]
effectspan.run("spawned")(effectspan.tool(lambda: in_a_green_thread(agents.upload)()))()
effectspan.run("socket")(effectspan.tool(send_bytes))()
watched()
print(json.dumps(answers))
