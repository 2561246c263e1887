"""Two rules of `make lint`: no modules import each other in a circle, and no class name has two meanings."""

import ast
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp

SOURCE = Path(__file__).parents[1] / "src" / "effectspan"


def circles():
    """Imports inside functions, and those for the type checker alone, count too."""
    graph = grimp.build_graph("effectspan", cache_dir=None)
    try:
        TopologicalSorter({name: graph.find_modules_directly_imported_by(name) for name in graph.modules}).prepare()
    except CycleError as error:
        yield "These modules import each other: " + " <- ".join(error.args[1])


def shared_names():
    homes = defaultdict(list)
    for path in sorted(SOURCE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(str(path.relative_to(SOURCE)))
    return [f"{name} is a class in {' and in '.join(paths)}" for name, paths in homes.items() if len(paths) > 1]


if __name__ == "__main__":
    sys.exit("\n".join([*circles(), *shared_names()]) or None)
