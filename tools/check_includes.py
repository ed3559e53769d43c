"""Refuses an include that points upward or sideways, and two types of one name, which the linker would mix up.

Usage, from the repository's root: check_includes.py FILE...
"""
import re
import sys
from collections.abc import Iterator
from os.path import normpath
from pathlib import Path

# From the bottom. A part may include itself and the parts in earlier strings.
LAYERS = [
    "grammar", "stdlib",
    "backends/base", "backends/ir", "backends/interface", "backends/ref",
    "backends/cpu backends/cuda backends/sim backends/mpi",
    "backends/registry",
    "vm/io", "vm/onnx", "vm/numerics", "vm/learning", "vm/gradients", "vm/values", "vm/instructions",
    "vm/bytecode",
    "vm/compiler vm/runtime",
    "vm/api", "tools", "tests",
]
HEIGHTS = {part: height for height, layer in enumerate(LAYERS) for part in layer.split()}


def part_of(path: str) -> str | None:
    path = re.sub("^cnum/", "vm/api/", normpath(path))
    return next((part for part in HEIGHTS if path.startswith((part + "/", part + "."))), None)


def faults_in(file: str) -> Iterator[str]:
    own = part_of(file)
    if own is None:
        yield f"{file}: its folder is not among the layers in tools/check_includes.py"
        return
    for opening, path in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', Path(file).read_text("utf-8"), re.MULTILINE):
        other = part_of(path)
        if other is None and opening == '"' and "/" in path:
            yield f"{file}: {path} is not among the layers in tools/check_includes.py"
        elif other is not None and other != own and HEIGHTS[other] >= HEIGHTS[own]:
            yield f"{file}: includes {path}, but {other} does not lie below {own}"


def types_in(file: str) -> Iterator[str]:
    """Those that other files could see, with their namespaces. The format puts each at the start of a line."""
    namespaces: list[str] = []
    for line in Path(file).read_text("utf-8").splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            del namespaces[-1:]
        elif (defined := re.match(r"(?:class|struct) (\w+)(?: final)?(?: : .*)? \{", line)) and "" not in namespaces:
            yield "::".join([*namespaces, defined[1]])


def clashes_among(files: list[str]) -> Iterator[str]:
    homes: dict[str, str] = {}
    for file in files:
        for name in types_in(file):
            if homes.setdefault(name, file) != file:
                yield f"{file}: {name} is also defined in {homes[name]}"


if __name__ == "__main__":
    faults = [fault for file in sys.argv[1:] for fault in faults_in(file)]
    sys.exit("\n".join([*faults, *clashes_among(sys.argv[1:])]) or 0)
