"""The files that this process can write through memory, as `numpy.memmap` does.

Only the first write to a page moves a file's times. Until that page has reached the disk, later ones leave no sign.
"""

import io
import os
import re

from effectspan.interruptions import suppress

_SHARED_AND_WRITABLE = re.compile(rb"^\S+ .w.s [^/\n]*(/.*)$", re.MULTILINE)


def writable_files() -> set[str]:
    """Without /proc, there are none."""
    with suppress(OSError), io.FileIO("/proc/self/maps") as maps:  # A host's test may have mocked `open`.
        return set(map(os.fsdecode, _SHARED_AND_WRITABLE.findall(maps.read())))
    return set()
