"""Tables that grow, and Life's patterns."""

import csv
import resource
import signal
import time
from pathlib import Path

import numpy as np
import pytest


def rows_of(name, **options):
    return list(csv.reader(Path(name).open(newline=""), **options))


def test_a_file_starts_afresh_and_keeps_text_as_text(command):
    script = """for k in [1 0.1]
                    APPEND t.csv "=1+{k}" "a,b" "007" "" " @x" $1 k header="sum list code none odd given k"
                end"""
    for _ in range(2):
        command.prints(script, 'say "hi"\nthere')
    assert rows_of("t.csv")[::2] == ["sum list code none odd given k".split(),
                                     ["'=1+0.1", "a,b", "'007", "", "' @x", 'say "hi"\nthere', "0.1"]]
    assert len(rows_of("t.csv")) == 3


def test_tables_go_side_by_side_and_read_back(command):
    command.prints("""APPEND a.txt 0 1 2
                      APPEND a.txt ([0.1 2; 3 4] * 1) 5
                      INPUT a.txt a
                      OUTPUT b.tsv a
                      APPEND b.tsv 7 8 9
                      APPEND c.txt "two words" 1""")
    assert np.loadtxt("b.tsv").tolist() == [[0, 1, 2], [0.1, 2, 5], [3, 4, 5], [7, 8, 9]]
    assert rows_of("c.txt", delimiter=" ") == [["two words", "1"]]
    assert "has 1 column(s), but this row has 2" in command.error("APPEND a.csv 1\nAPPEND a.csv 1 2")
    assert rows_of("a.csv") == [["1"]]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_whole_rows_survive_an_interrupt(command, how):
    process = command.start('repeat 1e9 as i\nAPPEND t.csv i (2 * i) header="i twice"\nend')
    while process.poll() is None and not (Path("t.csv").exists() and Path("t.csv").stat().st_size > 1000):
        time.sleep(0.01)
    process.send_signal(how)
    process.communicate(timeout=60)
    table = np.loadtxt("t.csv", delimiter=",", skiprows=1)
    assert len(table) > 100 and np.array_equal(table, np.outer(range(len(table)), [1, 2]))


def test_a_row_that_does_not_fit_the_disk_leaves_no_part(command):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (25, 25))
    assert "cannot write t.csv" in command.error("repeat 9\nAPPEND t.csv 1234 5678\nend", preexec_fn=limit)
    assert Path("t.csv").read_text() == "1234,5678\n" * 2


def test_a_register_grows_in_place_but_not_in_its_copies(command):
    assert command.prints("""t = [1 2]
                             repeat 300000 as i
                                 APPEND t i height(t)
                                 if i == 0
                                     kept = t
                                 end
                             end
                             PRINT kept height(t) at(t, 300000, 1)""") == ["[1 2; 0 1] 300001 300000"]


def test_frames_append_in_their_order(command):
    command.prints('repeat 3 as i\nOUTPUT "f{i}.png" [(i - 1)]\nend\n'
                   'frames "f*.png" as f name=file split=frame\nAPPEND t.csv file round(sum(f))\nend')
    assert rows_of("t.csv") == [["f0.png", "-1"], ["f1.png", "0"], ["f2.png", "1"]]


def test_the_prompt_goes_on_with_a_table_and_explains_definitions(command):
    prompt = command.at_terminal("--noviz")
    for line in ["APPEND t.csv 1", "function twice(a) = a +", "a", "APPEND t.csv twice(1)", "help twice"]:
        prompt.expect(r"cnum> |\.\.\. ")
        prompt.sendline(line)
    prompt.expect_exact("From <prompt>")
    prompt.close()
    assert rows_of("t.csv") == [["1"], ["2"]]


@pytest.mark.parametrize("text", [
    "x = 12, y = 4\nbo$11o2$bo!",
    "\ufeff#N name\r\n#C x = 1, y = 1\r\n\r\nx=12,y=4,rule=B3/S23:T12,4\r\n"
    "b o 20b$1\r\n1o\r\n#C between\r\n2\r\n$bo!\r\n3o remark",
])
def test_a_pattern_is_read_however_it_is_broken(command, text):
    Path("a.rle").write_bytes(text.encode())
    command.prints("INPUT a.rle a\nOUTPUT a.npy a")
    cells = np.load("a.npy")
    assert cells.dtype == bool and cells.shape == (4, 12)
    assert np.argwhere(cells).tolist() == [[0, 1], *([1, col] for col in range(11)), [3, 1]]


def test_states_are_numbers(command):
    Path("a.rle").write_text("x = 6, y = 1, rule = Other\n.2AXpAyO!")
    assert command.prints("INPUT a.rle a\nPRINT a") == ["[0 1 1 24 25 255]"]


@pytest.mark.parametrize("shape, most", [((40, 90), 1), ((2, 70000), 1), ((9, 30), 255)])
def test_a_pattern_is_written_as_it_is_read(command, shape, most):
    rng = np.random.default_rng(1)
    cells = rng.integers(0, most + 1, shape).repeat(3, 1) * (rng.random((shape[0], 1)) < 0.7)
    np.save("a.npy", cells)
    command.prints('INPUT a.npy a\nOUTPUT a.rle a rule="B36/S23"\nINPUT a.rle b\nOUTPUT b.npy b')
    header, *lines = Path("a.rle").read_text().splitlines()
    assert header == f"x = {3 * shape[1]}, y = {shape[0]}, rule = B36/S23" and max(map(len, lines)) <= 70
    assert np.array_equal(np.load("b.npy"), cells)


@pytest.mark.parametrize("text, cause", [
    ("", "expected the header"), ("3o!", "expected the header"), ("x = 0, y = 0\n!", "x must be from 1"),
    ("x = 99999999999999999999, y = 1\n!", "x must be from 1"), ("x = 1000000000, y = 1000000000\n!", "limit"),
    ("x = 2, y = 2\n99999999999999999999b!", "past the limit"),
    ("x = 2, y = 2\no$\n3o!", "line 3: a live cell lies outside"),
    ("x = 2, y = 2\n2$o!", "outside"), ("x = 2, y = 2\noo$o", "cut short"), ("x = 2, y = 2\noz!", "found 'z'"),
])
def test_a_bad_pattern_is_refused(command, text, cause):
    Path("a.rle").write_text(text)
    assert cause in command.error("INPUT a.rle a")


def test_rows_that_the_run_has_read_are_not_lost(command):
    Path("log.csv").write_text("1,2\n3,4\n")
    assert "first OUTPUT" in command.error("INPUT log.csv old\nAPPEND log.csv 5 6")
    command.prints("INPUT log.csv old\nOUTPUT log.csv old\nAPPEND log.csv 5 6")
    assert rows_of("log.csv") == [["1", "2"], ["3", "4"], ["5", "6"]]
