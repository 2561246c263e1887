"""Keeps the table of docs/patches.md true: python -m tests.hosts.patch_list [--check] [MODULE_OR_GROUP...]

Each row is made by patching the library and looking. With no names, it answers for the observers of the libraries that
this environment has.
"""

import importlib.util
import pkgutil
import re
import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from types import ModuleType

from effectspan.context.patching import Patches
from effectspan.integrations.supported import FRAMEWORKS
from effectspan.observers import libraries

PAGE = Path(__file__).parents[2] / "docs" / "patches.md"
_ROW = re.compile(r"(?m)^\| `([\w.]+)` \| ([\w ]+) \| (.*) \|\n")
_UNSEEN = "?"


def installers():
    """For each module, its group and our function that patches it."""
    found = {name: (libraries.group_of(name), path) for name, path in libraries.INSTALLERS.items()}
    for each in FRAMEWORKS.values():
        found[each.import_name] = "framework", f"integrations.frameworks.{each.name}:install"
    return found


def patched_in(library, installer):
    """None if this environment doesn't have it."""
    if not importlib.util.find_spec(library.partition(".")[0]):
        return None
    try:
        import_module(library)
    except ImportError:
        return None
    patches, names = Patches(), defaultdict(set)
    pkgutil.resolve_name(f"effectspan.{installer}")(patches)
    for owner, name, *_ in [*((each.owner, each.name) for each in patches.wrapped), *patches.replaced]:
        owner = getattr(owner, "_kind", owner) if type(owner).__name__ == "_Unsealed" else owner
        names[owner.__name__ if isinstance(owner, type | ModuleType) else type(owner).__name__].add(name)
    patches.undo()
    return "; ".join(f"{owner}: `{'`, `'.join(sorted(names[owner]))}`" for owner in sorted(names))


def true_page(page, chosen):
    listed, rows = {library: names for library, _, names in _ROW.findall(page)}, ""
    for library, (group, installer) in installers().items():
        is_chosen = {library, group} & chosen if chosen else group != "framework"
        names = is_chosen and patched_in(library, installer)
        rows += f"| `{library}` | {group} | {names or listed.get(library, _UNSEEN)} |\n"
    head, rule, rest = page.rpartition("|---|---|---|\n")
    return head + rule + rows + _ROW.sub("", rest)


if __name__ == "__main__":
    page = PAGE.read_text()
    true = true_page(page, set(sys.argv[1:]) - {"--check"})
    if "--check" not in sys.argv:
        PAGE.write_text(true)
    elif outdated := set(true.splitlines()) ^ set(page.splitlines()):
        sys.exit("docs/patches.md is out of date, so run `make patch-list`:\n" + "\n".join(sorted(outdated)))
