"""What follows a run's verdict: the log, the span's delivery, the notifiers and the callbacks."""

from dataclasses import replace

from effectspan.declarations.declaration import Declaration
from effectspan.faults import Guard, warn_once
from effectspan.model import attributes as attr
from effectspan.model.values import Level
from effectspan.notifications import announcing
from effectspan.runs.recorder import Recorder
from effectspan.runs.run_spec import RunSpec
from effectspan.settings import settings
from effectspan.telemetry import providers

_NOWHERE = (
    "verdicts go nowhere but this log, which shows only flagged runs; set OTEL_EXPORTER_OTLP_ENDPOINT, "
    "or pass notify= or store=True (for `effectspan runs`) to instrument()"
)


def announce(run: Recorder, spec: RunSpec, declared: Declaration) -> None:
    """Call it while muted, once the run is stored and its span is written. `declared` has the defaults merged in."""
    facts = run.attributes
    if facts[attr.LEVEL] == Level.SUBRUN:
        # The defaults' heartbeat is the outermost run's, and an `effectspan run` around us reads the same defaults.
        declared = replace(declared, heartbeat=spec.declaration.heartbeat) if run.parent else spec.declaration
    callbacks = [each for each in (spec.on_verdict, settings.on_verdict) if each]
    with Guard("logging a verdict"):
        if facts[attr.FLAGGED] and not settings.is_command_line:
            announcing.log_flagged(facts)
        if settings.owes_a_first_word:
            settings.owes_a_first_word = False
            if not (run.store or callbacks or declared.notify or declared.heartbeat or providers.has_a_destination()):
                warn_once(_NOWHERE)
    with Guard("sending a run's span"):
        run.handle.deliver()
    if (declared.notify or declared.heartbeat) and attr.TRIAL_ID not in facts:
        with Guard("notifying"):
            announcing.notify(run.handle.record(), declared.notify, declared.heartbeat, run.store)
    for callback in callbacks:
        with Guard("calling on_verdict"):
            callback(run)
