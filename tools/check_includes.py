"""Refuses an include that points upward or sideways. Usage, from the repository's root: check_includes.py FILE..."""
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


if __name__ == "__main__":
    sys.exit("\n".join(fault for file in sys.argv[1:] for fault in faults_in(file)) or 0)
