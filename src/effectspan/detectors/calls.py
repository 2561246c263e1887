"""What a run's tool calls show when they are set beside their arguments, and beside each other."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from effectspan.context.operations import Operation
from effectspan.detectors import carried, kept
from effectspan.detectors.overlaps import Overlaps
from effectspan.detectors.results import reports_failure
from effectspan.model.effects import Effect, Observation
from effectspan.model.explanation import location
from effectspan.model.text import counted
from effectspan.model.values import EffectKind, WarningCode
from effectspan.model.warnings import RunWarning
from effectspan.observers.files.paths import path_of

_MAX_FILES_COMPARED = 8
_MAX_REMEMBERED = 256


class CallLog:
    """One run's memory of its tool calls. A call that changes nothing and overlaps no other costs next to nothing."""

    def __init__(self) -> None:
        self.ran: Counter[str] = Counter()
        self.filled: set[str] = set()
        """The URIs of files that some call left with something in them."""
        self._writers: set[str] = set()
        self._overlaps = Overlaps()
        self._cut_off: list[kept.Loss] = []
        self._done_before_an_error: set[tuple[str, int, str]] = set()

    def started(self, call: Operation, arguments: Iterable[object]) -> None:
        self.ran[call.name] += 1
        self._overlaps.started(call, arguments)

    def finished(
        self, call: Operation, arguments: Iterable[object], result: object, seen: Observation, *, failed: bool
    ) -> None:
        """Call it while muted, and before the operation is closed."""
        self._overlaps.finished(call, result, failed=failed)
        if not seen.effects:
            return
        values, failed = carried.values_in(arguments), failed or reports_failure(result)
        self._writers.add(call.name)
        self._note_repeats(call, values, seen.effects, failed)
        files = [each for each in seen.effects if each.kind == EffectKind.FILE and each.change != "deleted"]
        if len(self.filled) < _MAX_REMEMBERED:
            self.filled.update(each.uri for each in files[:_MAX_REMEMBERED] if not is_blank(each))
        if not failed and len(files) == len(seen.effects) <= _MAX_FILES_COMPARED:
            loss = kept.cut_off(call.name, values, [path_of(each.uri) for each in files])
            if loss and len(self._cut_off) < _MAX_REMEMBERED:
                self._cut_off.append(loss)

    def losses(self) -> Iterator[RunWarning]:
        """A warning for each text that its file still lacks."""
        return filter(None, (loss.warning() for loss in (*self._cut_off, *self._overlaps.lost)))

    def never_ran(self, answered: Mapping[str, int], declared_writers: Iterable[str]) -> Iterator[RunWarning]:
        """A warning for each write tool whose results the model was given more often than it ran."""
        for name in sorted(self._writers.union(declared_writers)):
            if answered.get(name, 0) > self.ran[name]:
                yield RunWarning(
                    WarningCode.UNBACKED_CLAIM,
                    f"A tool usually runs for each answer, but the write tool {name} was answered "
                    f"{counted(answered[name], 'time')} and ran {counted(self.ran[name], 'time')}.",
                )

    def _note_repeats(self, call: Operation, values: list[object], effects: Sequence[Effect], failed: bool) -> None:
        if not (failed or self._done_before_an_error):
            return
        arguments = hash(tuple(values))
        additions = {each.uri for each in effects if _adds_up(each)}
        for effect in effects[:_MAX_FILES_COMPARED]:
            is_a_retry = (call.name, arguments, effect.uri) in self._done_before_an_error
            if (failed or is_a_retry) and _appends(call, values, effect, times=1 + is_a_retry):
                additions.add(effect.uri)
        for uri in additions:
            if (call.name, arguments, uri) in self._done_before_an_error:
                detail = (
                    f"A call that fails usually changes nothing, but {call.name} wrote to {location(uri)}, "
                    "failed, and wrote there again when it was retried."
                )
                call.add_warning(RunWarning(WarningCode.REPEATED_WRITE, detail))
            elif failed and len(self._done_before_an_error) < _MAX_REMEMBERED:
                self._done_before_an_error.add((call.name, arguments, uri))


def is_blank(effect: Effect) -> bool:
    return effect.digest in carried.BLANK_DIGESTS


def _adds_up(effect: Effect) -> bool:
    """Whether doing it twice leaves two, as with a message or a new row. Overwriting and deleting don't."""
    is_addition = effect.change in ("created", "sent", "inserted") and not effect.uri.startswith("s3://")
    return is_addition and effect.kind in (EffectKind.HTTP, EffectKind.MESSAGE, EffectKind.DB)


def _appends(call: Operation, values: list[object], effect: Effect, *, times: int) -> bool:
    """Whether a file grew by something that the call carried, and ends with that addition so many times over."""
    if effect.kind != EffectKind.FILE:
        return False
    path = path_of(effect.uri)
    growth = kept.growth(call, path)
    content = carried.content_of(path) if growth > 0 else None
    if not content or not any(text in carried.squeezed(content[-growth:]) for text in carried.texts(values, path)):
        return False
    return content.endswith(content[-growth:] * times)
