"""Whole scripts give what one process gives."""

import json
from pathlib import Path

import numpy as np
import pytest

each_size = pytest.mark.parametrize("ranks", [1, 3, 4])

RESULTS = {
    "wave": "holeFiller (a > 0) 1 out",
    "torus": "def g A=[.1 .2 .1; .3 0 .1; 0 .1 .1] B=[1 0 1] boundary=periodic\ng a a y 9 trace=out cell=[18 0]",
    "edges": "edge (a > 0) 0 out settle",
    "far": "out = a[-100,47] + a[33,0] + a[0,-1] boundary=periodic",
    "gone": "out = a[35,-40] + a[-500,0] + row() * col() boundary=nearest",
    "mirrored": "out = a[35,-40] + a[-500,0] + a[50,70] + a[-37,45] + a[64,-81] boundary=zeroflux",
    "low": "RANDOM b 2 2\ndef low A=[0 .5 0; .2 0 .2; 0 .1 0] boundary=periodic\nlow 0 b out 5",
    "regions": "LABEL (a > 0.3) out",
    "rows": "RANDOM v 45 1\nMATVEC a v out map=rows",
    "cols": "RANDOM w 5 9\nMATVEC a w out map=cols",
    "blocks": "MATVEC a v out",
    "recall": "RANDOM p 6 7 channels=3\nHOPFIELD_TRAIN (p > 0) net rule=storkey\nCHANNEL p 1 q\n"
              "HOPFIELD_RECALL net q out",
    "drawn": "out = a\nDRAW [3 4 30 35] out",
}


@pytest.mark.parametrize("ranks, backend", [(1, "mpi"), (3, "mpi"), (4, "mpi"), (4, "mpi:cuda-emu")])
def test_results_are_those_of_ref(cluster, ranks, backend):
    script = "include ip.cdo\nRANDOM a 37 45\n" + "".join(
        f'{text}\nOUTPUT "{{$1}}-{name}.npy" out\n' for name, text in RESULTS.items())
    script += "PRINT count(a > 0) at(a, 36, 2)"
    assert cluster.prints(ranks, script, "mpi", backend=backend) == cluster.alone(script, "ref")
    for name in RESULTS:
        np.testing.assert_allclose(np.load(f"mpi-{name}.npy"), np.load(f"ref-{name}.npy"), atol=2e-5, err_msg=name)


@each_size
def test_every_layout_of_npy_is_read_and_written_in_parts(cluster, ranks):
    rng = np.random.default_rng(1)
    shapes = [(2, 1), (1, 50), (19, 23), (300, 290), (11, 14, 3), (2, 3, 9, 8)]
    arrays = [np.asarray(rng.integers(-99, 99, shape), dtype, order)
              for shape in shapes for dtype, order in [("<f4", "C"), (">i2", "F")]]
    for i, array in enumerate(arrays):
        np.save(f"in{i}.npy", array)
    cluster.prints(ranks, f'repeat {len(arrays)} as i\nINPUT "in{{i}}.npy" a\nOUTPUT "out{{i}}.npy" (a + row())\nend')
    for i, array in enumerate(arrays):
        axis = 2 if array.ndim == 4 else 0
        assert np.array_equal(np.load(f"out{i}.npy"), array + np.indices(array.shape)[axis])


@each_size
def test_a_truth_image_is_read_and_written_in_parts(cluster, ranks):
    mask = np.random.default_rng(1).random((19, 23, 2)) < 0.5
    np.save("in.npy", mask)
    cluster.prints(ranks, "INPUT in.npy a\nOUTPUT out.npy a")
    assert np.load("out.npy").dtype == bool and np.array_equal(np.load("out.npy"), mask)


def test_an_integer_that_only_the_last_rank_reads_is_refused(cluster):
    days = np.zeros((40, 40), int)
    days[-1, -1] = 20240101
    np.save("days.npy", days)
    done = cluster.launch("INPUT days.npy a", *cluster.group(3))
    assert done.returncode == 1 and done.stderr.count("use --precision f64") == 1


def test_a_path_of_any_length(cluster):
    folder = Path(*["x" * 200] * 5)
    folder.mkdir(parents=True)
    script = f'RANDOM a 9 9\nOUTPUT "{folder}/a.npy" a\nINPUT "{folder}/a.npy" b\nPRINT all(a == b)'
    assert cluster.prints(3, script) == cluster.alone("PRINT 1")


def test_other_files_are_written_once(cluster):
    script = """RANDOM a 20 30
        def g A=[0 0 0; 1 0 0; 0 0 0]
        g 0 a b 3 record="{$1}.gif"
        OUTPUT "{$1}.csv" a
        OUTPUT "{$1}.png" a
        frames "{$1}.gif" as f index=i
            PRINT i count(f > 0)
        end
        INPUT "{$1}.png" c
        PRINT count(c > 0)"""
    assert cluster.prints(3, script, "mpi") == cluster.alone(script, "cpu", backend="cpu")
    for ending in ["gif", "csv", "png"]:
        assert Path(f"mpi.{ending}").read_bytes() == Path(f"cpu.{ending}").read_bytes()


@pytest.mark.parametrize("backend, local", [("mpi", "cpu"), ("mpi:cuda-emu", "cuda-emu")])
def test_the_report_says_what_was_gathered(cluster, backend, local):
    lines = {"RANDOM a 40 40": False, "b = a[0,1] + sum(a)": False, "LABEL (a > 0) c": True,
             "STACK (a > 0) (b > 0) p": False, "HOPFIELD_TRAIN p net": False, "HOPFIELD_RECALL net a d": False,
             "HOPFIELD_RECALL net a d mode=async": True, "RANDOM v 40 1": False, "MATVEC a v e": False,
             "OUTPUT a.npy a": False, "INPUT a.npy a": False, "OUTPUT a.csv a": True}
    cluster.prints(4, "\n".join(lines), "--report", "report.json", backend=backend)
    statements = json.loads(Path("report.json").read_text())["statements"]
    assert [(s.get("gathered", False), s["backend"]) for s in statements] == [
        (gathered, local if gathered else backend) for gathered in lines.values()]


@pytest.mark.parametrize("ranks", [3, 4])
def test_a_wave_crosses_the_cuts_between_sleeping_parts(cluster, ranks):
    script = """include ip.cdo
        RANDOM a 700 900
        holeFiller (a > 0.7) 1 y settle
        OUTPUT "{$1}.npy" y"""
    cluster.prints(ranks, script, "mpi", "--report", "report.json")
    cluster.alone(script, "cpu", backend="cpu")
    assert np.array_equal(np.load("mpi.npy"), np.load("cpu.npy"))
    assert "sleeping-tiles" in [s.get("path") for s in json.loads(Path("report.json").read_text())["statements"]]


@pytest.mark.parametrize("ranks, backend", [(3, "mpi"), (4, "mpi"), (3, "mpi:cuda-emu")])
def test_whole_frames_go_to_ranks_and_come_back_in_order(cluster, ranks, backend):
    cluster.alone('repeat 7 as i\nRANDOM a 12 14\nOUTPUT "in{i}.png" a\nend')
    script = """RANDOM background 12 14
        frames "in*.png" as f index=i split=frame
            RANDOM noise 12 14
            OUTPUT "{$1}.gif" (f > background + noise)
            PRINT i count(f > 0)
        end
        frames "in0.png" as f split=frame
            RANDOM noise 1 3
            PRINT noise
        end
        frames "in*.png" as f split=frame
            RANDOM noise 1 3
            PRINT noise
        end
        PRINT count(background > 0)"""
    assert cluster.prints(ranks, script, "mpi", backend=backend) == cluster.alone(script, "cpu", backend="cpu")
    assert Path("mpi.gif").read_bytes() == Path("cpu.gif").read_bytes()


def test_ranks_learn_the_gene_that_one_does(cluster):
    script = "RANDOM a 20 20\ndef g\nLEARN g (a > 0) 0 (a > 0 and a[0,1] > 0) 5 budget=1500 error=e save=$1\nPRINT e"
    assert cluster.prints(3, script, "mpi.txt") == cluster.alone(script, "mc.txt", backend="mc")
    assert Path("mpi.txt").read_text() == Path("mc.txt").read_text()


def test_no_rank_holds_a_whole_image(cluster):
    script = """RANDOM u $1 $1
        def g A=[.1 .1 .1; .1 .1 .1; .1 .1 .1] B=[1 0 1]
        g u 0 y 4
        OUTPUT y.npy (y + u[9,-9])
        INPUT y.npy y"""
    timer = ["/usr/bin/time", "-a", "-o", "peaks", "-f", "%M"]
    for side in ["8", "6000"]:
        assert cluster.launch(script, *cluster.group(4, side, before=timer)).returncode == 0
    peaks = np.loadtxt("peaks").reshape(2, 4).max(axis=1) * 1024
    # The gene needs four images: u, the drive and two states.
    assert peaks[1] - peaks[0] < 4 * 6000 * 6000 * 4 / 3
