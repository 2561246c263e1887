"""`effectspan.instrument`."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from opentelemetry import trace

from effectspan.context import operations
from effectspan.context.patching import Patches, PatchSwitch
from effectspan.declarations import config
from effectspan.declarations.declaration import Declaration
from effectspan.faults import Guard, warn_once
from effectspan.integrations import first_run, hook_points, loops
from effectspan.integrations.supported import FRAMEWORKS, Framework, distrusted, unproven
from effectspan.model.errors import InputError
from effectspan.model.gaps import Gap, Reach, fault_gap
from effectspan.model.values import GapCause
from effectspan.observers import libraries
from effectspan.observers.base import Observer
from effectspan.parsing import arguments
from effectspan.runs.run import Expected, Paths, Run, verdict_listener
from effectspan.runs.run_recorder import RunRecorder
from effectspan.runtime import runtime
from effectspan.settings import ClaimReader, settings
from effectspan.store.folder import Store
from effectspan.telemetry import attaching, providers

_UNINSTRUMENTED = Gap(GapCause.INTERRUPTED, "uninstrument() was called before it ended", reach=Reach.CHECKS)


def instrument(
    *,
    tracer_provider: trace.TracerProvider | None = None,
    watch: Paths | None = None,
    expect: Expected | None = None,
    forbid: Paths | None = None,
    ignore: Paths | None = None,
    effects: str | None = None,
    read_tools: Iterable[str] | None = None,
    write_tools: Iterable[str] | None = None,
    read_routes: Iterable[str] | None = None,
    write_routes: Iterable[str] | None = None,
    observers: Iterable[Observer] | None = None,
    flag_on: Iterable[str] | None = None,
    claim_reader: ClaimReader | None = None,
    store: bool | str | os.PathLike[str] | None = None,
    error_status: bool | None = None,
    send_back: int | None = None,
    notify: str | Iterable[str] | None = None,
    heartbeat: str | None = None,
    on_verdict: Callable[[Run], object] | None = None,
) -> None:
    """Give each run of a supported agent framework a verdict, whether that is imported before or after this call.

    A later call changes only the options that it is given. Those from `watch` to `claim_reader`, and from `notify`
    on, are the options of `effectspan.run`, and hold for every run in this process.

    Args:
        tracer_provider: By default the application's global one, also if it is set later.
        store: Also append verdicts to the local store: True for the default folder, or a folder. With False, not
            even a flagged run that could not be delivered is kept there.
        error_status: Give a flagged span the status ERROR, unless its status is already set.
        send_back: The most times that a flagged run is told why, and asked to go on. By default, never.
    """
    declared = {
        "watch": watch,
        "expect": expect,
        "forbid": forbid,
        "ignore": ignore,
        "effects": effects,
        "read_tools": read_tools,
        "write_tools": write_tools,
        "read_routes": read_routes,
        "write_routes": write_routes,
        "observers": observers,
        "notify": notify,
        "heartbeat": heartbeat,
        "flag_on": flag_on,
    }
    declared = {key: value for key, value in declared.items() if value is not None}
    parsed = Declaration.parse(**declared)
    if not (claim_reader is None or callable(claim_reader)):
        raise InputError(f"claim_reader must be a function, not {type(claim_reader).__name__}")
    if not (tracer_provider is None or hasattr(tracer_provider, "get_tracer")):
        raise InputError(f"tracer_provider must be a TracerProvider, not {type(tracer_provider).__name__}")
    most = settings.send_back if send_back is None else arguments.whole_number("send_back", send_back)
    chosen_store = settings.store if store is None else _store(store)
    listener = verdict_listener(on_verdict)
    config.load()
    with runtime.lock:
        settings.defaults = replace(settings.defaults, **{key: getattr(parsed, key) for key in declared})
        settings.tracer_provider = tracer_provider or settings.tracer_provider
        settings.claim_reader = claim_reader or settings.claim_reader
        settings.on_verdict = listener or settings.on_verdict
        settings.error_status = settings.error_status if error_status is None else bool(error_status)
        settings.store, settings.send_back = chosen_store, most
        settings.keeps_undelivered = settings.keeps_undelivered if store is None else store is not False
        _install()
    first_run.expect_runs()


def uninstrument() -> None:
    """Undo `instrument()`: its options, its span processor, and every patch, those of the observers included."""
    for run in RunRecorder.open_runs():
        run.operation.note_gap(_UNINSTRUMENTED)
    runtime.reset()


class Instrumentor:
    """For `opentelemetry-instrument`. It has the shape of upstream's BaseInstrumentor, without depending on it."""

    def instrumentation_dependencies(self) -> tuple[str, ...]:
        return ()

    def instrument(self, **options: Any) -> None:
        """Never raises for a bad effectspan.toml, which would stop the other instrumentors. Each run reports it."""
        with runtime.lock:
            settings.tracer_provider = options.get("tracer_provider") or settings.tracer_provider
            _install()

    def uninstrument(self, **_: Any) -> None:
        uninstrument()


def _store(value: object) -> Store | None:
    if isinstance(value, bool):
        return Store.default() if value else None
    return Store(Path(arguments.text("store", value)).expanduser().absolute())


def _install() -> None:
    attaching.attach(providers.applications_tracer_provider())
    libraries.install()
    _hooks.turn_on()
    loops.install()


def _hook_all(patches: Patches) -> None:
    attaching.attach_when_set(patches)
    for framework in FRAMEWORKS.values():
        patches.when_imported(framework.import_name, partial(_hook, framework, patches))


_hooks = PatchSwitch("the frameworks' hooks", _hook_all)


def _hook(framework: Framework, patches: Patches) -> None:
    version = framework.installed_version()
    if not version:  # It is a module of the application's, with the same name.
        return
    named = f"{framework.distribution} {version}"
    if not framework.is_familiar(version):
        why = f"{named} is not a tested version, and none of its tool calls has been seen yet"
        unproven[framework.name] = Gap(GapCause.UNSUPPORTED_VERSION, why, reach=Reach.CHECKS)
    with Guard(f"instrumenting {framework.title}") as guard:
        try:
            _install_hooks(framework, patches)
        except (ImportError, AttributeError) as error:
            _give_up(framework, patches, f"{named} has no {error.name or 'function that effectspan needs'}")
    if guard.fault:
        distrusted[framework.name] = fault_gap(guard.fault)


def _give_up(framework: Framework, patches: Patches, why: str) -> None:
    """The hooks that fitted stay, so that each run can say why it is `unknown`."""
    distrusted[framework.name] = Gap(GapCause.UNSUPPORTED_VERSION, why)
    warn_once(f"{why}, so {framework.if_unsupported}. Install {framework.distribution}{framework.tested_versions}")
    if framework.remote_call:
        hook_points.wrap_if_there(patches, partial(_unseen, why), f"{framework.import_name}:{framework.remote_call}")


def _unseen(why: str, wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Another framework's tool may talk to a server over a pipe, which leaves no other trace."""
    if caller := operations.current():
        caller.add_gap(GapCause.UNSUPPORTED_VERSION, f"called a remote tool, and {why}")
    return wrapped(*args, **kwargs)


def _install_hooks(framework: Framework, patches: Patches) -> None:
    with operations.muted():
        import_module(f"{__package__}.frameworks.{framework.name}").install(patches)
