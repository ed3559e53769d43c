"""An error on any rank ends all of them, with one message."""

import os
import re
from pathlib import Path

import numpy as np
import pytest


def only_error(done, status):
    assert done.returncode == status, done.stderr
    (message,) = re.findall("error: (.*)", done.stderr)
    return message


@pytest.mark.parametrize("script, words, status, cause", [
    ("PRINT 1", ["--nonsense"], 2, "--nonsense"),
    ("PRINT 1", ["--device", "0"], 2, "and not mpi"),
    ("", ["absent.cdo"], 2, "absent.cdo"),
    ("PRINT (", [], 2, ""),
    ("INPUT absent.png a", [], 1, "absent.png"),
    ("NEW a 9 9\nOUTPUT no/a.npy a\nPRINT 1", [], 1, "there is no folder no"),
    ("NEW a 90 9\na = row() == 89 ? 1 / 0 : 0\ndef g A=[1 1 1]\ng 0 a b 1", [], 1, "infinite or NaN"),
])
def test_a_fault_is_told_once(cluster, script, words, status, cause):
    done = cluster.launch(script, *cluster.group(3, *words))
    assert cause in only_error(done, status)
    assert done.stdout == ""


def test_the_last_rank_alone_fails_while_the_others_would_loop(cluster):
    script = 'param ok = 1\nPRINT "before"\nASSERT ok "it is the last"\nPRINT "after"\nwhile 1\nend'
    done = cluster.launch(script, *cluster.group(2), ":", *cluster.group(1, "-D", "ok=0"))
    assert "it is the last" in only_error(done, 1)
    assert done.stderr.startswith("<stdin>:3:") and done.stdout == "before\n"


@pytest.mark.parametrize("first, cause", [("1", "there is no GPU 1"), ("0", "on rank 2, there is no GPU 1")])
def test_a_card_is_missing(cluster, first, cause):
    done = cluster.launch("PRINT 1", *cluster.group(2, "--device", first, backend="mpi:cuda-emu"), ":",
                          *cluster.group(1, "--device", "1", backend="mpi:cuda-emu"))
    assert only_error(done, 2).startswith(cause) and done.stdout == ""


def test_mpi_cuda_runs_or_says_once_why_not(cluster):
    done = cluster.launch("PRINT 1", *cluster.group(3, backend="mpi:cuda"))
    assert done.stdout == "1\n" or only_error(done, 2).endswith("with -b mc or -b mpi")


@pytest.mark.parametrize("script, status", [("include g.cdo", 2), ("INPUT old.npy a", 1),
                                            ("NEW a 30 30\nOUTPUT old.npy a", 1)])
def test_a_rank_does_not_share_the_folder(cluster, script, status):
    os.mkdir("elsewhere")
    Path("g.cdo").write_text("def g z=1")
    np.save("old.npy", np.ones((5, 5)))
    done = cluster.launch(script, *cluster.group(2), ":", *cluster.group(1, before=["-wdir", "elsewhere"]))
    assert re.search("g.cdo|old.npy", only_error(done, status))
    assert sorted(os.listdir()) == ["elsewhere", "g.cdo", "old.npy"]
    assert np.load("old.npy").shape == (5, 5)


def test_one_rank_cannot_write_its_part(cluster):
    limited = ["prlimit", "--fsize=10000000"]  # Room for Open MPI's shared memory.
    done = cluster.launch("NEW a 2000 2000\nOUTPUT a.npy a", *cluster.group(2), ":", *cluster.group(1, before=limited))
    assert "cannot write a.npy" in only_error(done, 1)
    assert os.listdir() == []


def test_a_frame_fails_on_the_rank_that_has_it(cluster):
    cluster.alone('NEW a 4 4\nrepeat 6 as i\nOUTPUT "{i}.npy" a\nend')
    script = 'frames "*.npy" as f index=i split=frame\nOUTPUT out.gif f\nASSERT (i != 4) "frame {i}"\nPRINT i\nend'
    done = cluster.launch(script, *cluster.group(3))
    assert "frame 4" in only_error(done, 1) and done.stdout.split() == list("0123")
    assert not Path("out.gif").exists()
