"""A patch that somebody has removed or replaced sees nothing. That is a gap, and the patch is put back."""

from effectspan import faked_files
from effectspan.context import imports, patching
from effectspan.context.operations import Operation, open_operations
from effectspan.model.gaps import Gap, Reach
from effectspan.model.values import GapCause
from effectspan.runtime import runtime

_FAKED = Gap(GapCause.NOT_OBSERVED, "pyfakefs had replaced the file system", reach=Reach.CHECKS)


def check(starting: Operation | None = None) -> None:
    """Leave a gap in all open work for each displaced patch. Work that is only `starting` has missed nothing yet."""
    if faked_files.are_in_use():
        for operation in tuple(open_operations):
            operation.note_gap(_FAKED)
        return
    for name in imports.catch_up():
        gap = Gap(GapCause.NOT_OBSERVED, f"{name} was imported as patching began, so its calls were not observed")
        for operation in tuple(open_operations):
            if operation is not starting:
                operation.note_gap(gap)
    displaced = [each for patches in patching.in_effect for each in patches.wrapped if not each.is_in_effect()]
    for patch in displaced:
        with runtime.lock:
            is_restored = patch.restore()
        gap = Gap(GapCause.NOT_OBSERVED, f"{patch} was replaced by other code, so its calls were not observed")
        for operation in tuple(open_operations):
            if not (is_restored and operation is starting):
                operation.note_gap(gap)
