"""Prints the tables that need whole processes: those of docs/cluster.md and docs/learning.md."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

CNUM = "build/cnum"
MPIRUN = ("mpirun -q --allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1 "
          "--mca oob_tcp_if_include lo --mca plm isolated").split()
DENSE = "def g B=[1] A=[.07 .12 .09; .14 .16 .08; .11 .13 .1]\nRANDOM u $1 $1 low=-0.01 high=0.01\ng u u y ($2 / 10)"
OPERATIONS_A_CELL = 18  # Of a 3 x 3 window, as Tarkov counts them.
SECONDS_AN_ITEM = 4 / 12.5e9  # A link of 100 Gbit/s.


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*columns: str) -> None:
    print()
    row(*columns)
    print("|" + "---|" * len(columns))


def milliseconds(runs: Sequence[float]) -> str:
    median = statistics.median(runs)
    return f"{median * 1e3:.0f} ±{(max(runs) - min(runs)) / 2 / median:.0%}"


def gene_seconds(ranks: int, side: int, steps: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        subprocess.run([*MPIRUN, "-n", str(ranks), CNUM, "-b", "mpi", "--report", report, "-e", DENSE, str(side),
                        str(steps)], check=True)
        return float(json.loads(report.read_text())["statements"][-1]["seconds"])


def peak_mebibytes(ranks: int, side: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        peaks = Path(folder, "peaks")
        script = f'{DENSE}\nOUTPUT "{folder}/y.npy" y\nINPUT "{folder}/y.npy" y'
        subprocess.run([*MPIRUN, "-n", str(ranks), "/usr/bin/time", "-a", "-o", peaks, "-f", "%M", CNUM, "-b", "mpi",
                        "-e", script, str(side), "64"], check=True)
        return max(map(int, peaks.read_text().split())) / 1024


def torus_step_seconds(height: float, width: float, seconds_an_operation: float) -> float:
    return OPERATIONS_A_CELL * height * width * seconds_an_operation + 2 * (height + width + 2) * SECONDS_AN_ITEM


def cluster() -> None:
    steps = 400
    heading("Image", "1 rank, ms", "2 ranks, ms", "Speed-up", "The torus model for 2 ranks, ms")
    for side in (1024, 2048, 4096):
        tries = [(gene_seconds(1, side, steps), gene_seconds(2, side, steps)) for _ in range(5)]
        alone, shared = zip(*tries)
        one, two = statistics.median(alone), statistics.median(shared)
        an_operation = one / (OPERATIONS_A_CELL * side * side * steps)
        model = steps * torus_step_seconds(side / 2, side, an_operation)
        row(f"{side}²", milliseconds(alone), milliseconds(shared), f"{one / two:.2f}", f"{model * 1e3:.0f}")

    one, four = peak_mebibytes(1, 16384), peak_mebibytes(4, 16384)
    heading("Peak at 16384², 1 rank", "The highest of 4 ranks", "Share")
    row(f"{one:.0f} MiB", f"{four:.0f} MiB", f"{four / one:.2f}")


def learning() -> None:
    heading("Job", "Seeds over 99% right", "The worst", "Median margin", "Median seconds", "The slowest")
    for job in ("edges", "pattern", "threshold", "shadow", "holes"):
        runs = []
        for seed in range(1, 11):
            start = time.monotonic()
            said = subprocess.check_output([CNUM, "tools/bench/learning.cdo", "-D", f"job={job}", "-D", f"seed={seed}"])
            runs.append([*map(float, said.split()), time.monotonic() - start])
        right, margins, seconds = zip(*runs)
        row(job, f"{sum(share > 99 for share in right)} of 10", f"{min(right):.2f}%",
            f"{statistics.median(margins):.3f}", f"{statistics.median(seconds):.1f}", f"{max(seconds):.1f}")


if __name__ == "__main__":
    {"cluster": cluster, "learning": learning}[sys.argv[1]]()
