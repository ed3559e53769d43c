"""Puts the licences of all that an unpacked wheel holds into it. Usage: licences.py FOLDER

It refuses a library whose licence nobody has looked at, as one under the GPL would bind all of cnum.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

# By Debian's source package. Those under the LGPL stay shared libraries, which a user can replace.
LICENCES = {
    "antlr4-cpp-runtime": "BSD", "boost1.74": "Boost", "bzip2": "BSD", "cli11": "BSD", "fmtlib": "MIT", "giflib": "MIT",
    "gcc-12": "GPL with the runtime library exception; libquadmath LGPL", "highway": "Apache", "imath": "BSD",
    "lapack": "BSD", "lerc": "Apache", "libbsd": "BSD", "libdeflate": "MIT", "libedit": "BSD", "libexif": "LGPL",
    "libjpeg-turbo": "IJG and BSD", "libmd": "BSD", "libpng1.6": "libpng", "libwebp": "BSD", "libzip": "BSD",
    "libzstd": "BSD", "ncurses": "MIT", "nlohmann-json3": "MIT", "onetbb": "Apache", "onnx": "Apache",
    "opencv": "Apache", "openexr": "BSD", "openjpeg2": "BSD", "openssl": "Apache", "pagmo": "LGPL", "protobuf": "BSD",
    "tiff": "libtiff", "tomlplusplus": "MIT", "utfcpp": "Boost", "xbyak": "BSD", "xz-utils": "public domain",
}
COMPILED_IN = ["libboost-context1.74-dev", "libcli11-dev", "libtomlplusplus-dev", "libutfcpp-dev", "libxbyak-dev",
               "nlohmann-json3-dev"]
STAND_INS = ("libjbig", "libGLX")


def ask_dpkg(*words: str) -> str:
    return subprocess.run(["dpkg-query", *words], capture_output=True, text=True).stdout


def package_of(library: Path) -> str:
    """auditwheel has put a hash in its name."""
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)
    return ask_dpkg("--search", f"*/{name}").partition(":")[0] or sys.exit(f"no Debian package has {name}")


def main(wheel: Path) -> None:
    folder = next(wheel.glob("*.dist-info")) / "licenses" / "bundled"
    folder.mkdir(parents=True)
    shared = {package_of(path) for path in (wheel / "cnum.libs").iterdir() if not path.name.startswith(STAND_INS)}
    lines = ["This wheel holds builds of these packages of Debian's, which also has their source.\n"]
    for package in sorted(shared.union(COMPILED_IN)):
        source, _, version = ask_dpkg("--show", "-f", "${source:Package} ${source:Version}", package).partition(" ")
        if not source:  # Xbyak is for x86-64 alone.
            continue
        if source not in LICENCES:
            sys.exit(f"{package} would be bundled: look at the licence of {source}, and add it to {sys.argv[0]}")
        lines.append(f"{package}, from {source} {version}: {LICENCES[source]}")
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{package}.txt")
    for name in "Apache-2.0", "GPL-3", "LGPL-2.1", "LGPL-3":
        shutil.copy(f"/usr/share/common-licenses/{name}", folder / f"{name}.txt")
    shutil.copy(next(Path(sys.prefix).rglob("pybind11-*.dist-info/**/LICENSE")), folder / "pybind11.txt")
    if (wheel / "cnum" / "libcnum_gpu.so").exists():
        lines.append("\nlibcnum_gpu.so and libcnum_cufft.so hold NVIDIA's CUDA runtime, which the CUDA Toolkit's "
                     "licence lets a program carry.")
    (folder / "README.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
