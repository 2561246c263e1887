"""The table of libraries whose calls are observed in this process, and the switch that patches them."""

import os
import pkgutil
from functools import partial

from effectspan.context.operations import muted
from effectspan.context.patching import Patches, PatchSwitch
from effectspan.faults import Guard, warn_once
from effectspan.model.gaps import Gap, fault_gap
from effectspan.model.values import GapCause
from effectspan.runtime import runtime

VARIABLE = "EFFECTSPAN_DISABLED_OBSERVERS"

INSTALLERS = {
    # Whose work a thread, a pool or a queue is doing
    "threading": "context.threads:install",
    "concurrent.futures.thread": "context.threads:install_executor",
    "concurrent.futures.interpreter": "context.threads:install_interpreters",
    "gevent": "context.green_threads:install_gevent",
    "gevent.threadpool": "context.green_threads:install_gevent_pool",
    "eventlet.greenthread": "context.green_threads:install_eventlet",
    "multiprocessing.pool": "context.threads:install_pool",
    "aiosqlite": "context.threads:install_aiosqlite",
    "queue": "context.queues:install",
    "asyncio.queues": "context.queues:install_asyncio",
    # Files
    "io": "observers.files.patches:install",
    "tempfile": "observers.files.scratch:install",
    # Commands
    "os": "observers.commands.subprocess:install_os",
    "subprocess": "observers.commands.subprocess:install",
    "asyncio.subprocess": "observers.commands.subprocess:install_asyncio",
    "platform": "observers.commands.subprocess:install_platform",
    "multiprocessing": "observers.commands.multiprocessing:install",
    "concurrent.futures.process": "observers.commands.multiprocessing:install_executor",
    "unittest.suite": "observers.commands.test_runners:install_unittest",
    "pytest": "observers.commands.test_runners:install_pytest",
    # HTTP
    "http.client": "observers.http.http_client:install",
    "httpx": "observers.http.httpx:install",
    "httpx2": "observers.http.httpx:install_httpx2",
    "aiohttp": "observers.http.aiohttp:install",
    # SQL
    "sqlite3": "observers.sql.sqlite3:install",
    "psycopg": "observers.sql.psycopg:install",
    "asyncpg": "observers.sql.asyncpg:install",
    "psycopg2": "observers.sql.psycopg2:install",
    "pymysql.connections": "observers.sql.mysql:install_pymysql",
    "MySQLdb.connections": "observers.sql.mysql:install_mysqlclient",
    "duckdb": "observers.sql.duckdb:install",
    "adbc_driver_manager.dbapi": "observers.sql.unsupported:install_adbc",
    "apsw": "observers.sql.unsupported:install_apsw",
    "mariadb.cursors": "observers.sql.unsupported:install_mariadb",
    "_mysql_connector": "observers.sql.unsupported:install_mysql_connector",
    "oracledb": "observers.sql.unsupported:install_oracledb",
    "pymssql": "observers.sql.unsupported:install_pymssql",
    "pyodbc": "observers.sql.unsupported:install_pyodbc",
    # Messages
    "smtplib": "observers.messages.smtplib:install",
    "redis": "observers.messages.redis:install",
    "pymongo": "observers.messages.pymongo:install",
    "botocore.client": "observers.messages.botocore:install",
    # Any other use of the network
    "socket": "observers.network.sockets:install",
    "ssl": "observers.network.sockets:install_ssl",
    "asyncio.sslproto": "observers.network.sockets:install_asyncio_ssl",
    "gevent.socket": "observers.network.sockets:install_gevent",
    "gevent.ssl": "observers.network.sockets:install_gevent_ssl",
    "trio._socket": "observers.network.sockets:install_trio",
    "uvloop": "observers.network.uvloop:install",
    "grpc": "observers.network.grpc:install",
    "confluent_kafka.cimpl": "observers.network.native:install_kafka",
    "curl_cffi": "observers.network.native:install_curl_cffi",
    "primp": "observers.network.native:install_primp",
    "pycurl": "observers.network.native:install_pycurl",
    "_pylibmc": "observers.network.native:install_pylibmc",
    "zmq": "observers.network.native:install_zmq",
}
"""For each module: our function that patches it, which is loaded and called only once the host has imported it."""

faults = runtime.add("observers that could not be installed", list[Gap](), reset=list.clear)
"""While there is one, no zero can be trusted."""


def group_of(library: str) -> str:
    """The name that switches it off together with its like: `threads`, or its folder here, such as `http`."""
    package, folder = INSTALLERS[library].split(".")[:2]
    return "threads" if package == "context" else folder


def _install_all(patches: Patches) -> None:
    faults.clear()
    disabled = _disabled()
    for library in INSTALLERS:
        if library not in disabled:
            patches.when_imported(library, partial(_install_one, library, patches))
        elif group_of(library) not in ("http", "messages") or disabled & {"socket", "ssl"}:
            # Otherwise its traffic is that of an unknown client, which is a gap only for the calls that have some.
            patches.when_imported(library, partial(_note_disabled, library))
    patches.rebind_imported_names()


def _disabled() -> set[str]:
    names = set(os.environ.get(VARIABLE, "").replace(",", " ").split())
    groups = set(map(group_of, INSTALLERS))
    for name in sorted(names - groups - INSTALLERS.keys()):
        warn_once(f"{VARIABLE} names {name!r}, which is neither a module that we patch nor one of {sorted(groups)}")
    return {library for library in INSTALLERS if names & {library, group_of(library)}}


def _note_disabled(library: str) -> None:
    faults.append(Gap(GapCause.NOT_OBSERVED, f"{VARIABLE} switches off the observer of {library}"))


def _install_one(library: str, patches: Patches) -> None:
    with muted(), Guard(f"observing {library}", lambda fault: faults.append(fault_gap(fault))):
        pkgutil.resolve_name(f"effectspan.{INSTALLERS[library]}")(patches)


_switch = PatchSwitch("the observers' patches", _install_all)
install, uninstall = _switch.turn_on, _switch.turn_off
