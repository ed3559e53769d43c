"""Tables and arrays as R, pandas, MATLAB and NumPy write them with no option."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

USUAL = "[0.5 1.5; 2.5 3.5]"
WITH_GAPS = "[nan nan; 2.5 nan; 1 0]"


def read(command, text, options="", name="a.csv"):
    Path(name).write_text(text)
    return command.prints(f"INPUT {name} a {options}\nPRINT a")[0]


@pytest.mark.parametrize("text, cells", [
    ('"","V1","V2"\n"1",0.5,1.5\n"2",2.5,3.5\n', USUAL),  # write.csv
    ('"";"x";"y"\r\n"a, b";0,5;1,5\r\n"c";2,5;3,5\r\n', USUAL),  # write.csv2
    ('"x" "y"\n"Mazda RX4" 0.5 1.5\n"2" 2.5 3.5\n', USUAL),  # write.table
    ('"x" "y"\n"a" NA NA\n"b" 2.5 NA\n"c" TRUE FALSE\n', WITH_GAPS),
    ('"","x","y"\n"a",NA,NA\n"b",2.5,NA\n"c",TRUE,FALSE\n', WITH_GAPS),
    (",0,1\n0,0.5,1.5\n1,2.5,3.5\n", USUAL),
    ("\t0\t1\n0\t0.5\t1.5\n1\t2.5\t3.5\n", USUAL),
    (",x,y\n#1; first,0.5,1.5\n2024-01-02 10:00:00,2.5,3.5\n", USUAL),
    (",,x,y\na,1,0.5,1.5\na,2,2.5,3.5\n", USUAL),
    (",p,p\n,x,y\nid,,\n0,0.5,1.5\n1,2.5,3.5\n", USUAL),
    (",x,y\n0,,\n1,2.5,\n2,True,False\n", WITH_GAPS),
    (",0\n0,0.5\n1,\n", "[0.5; nan]"),
    ("t,v\n,m/s\n0.5,1.5\n2.5,3.5\n", USUAL),
    ("Var1,Var2\nNaN,Inf\n", "[nan inf]"),
    ("   5.0000000e-01   1.5000000e+00\n   2.5000000e+00   3.5000000e+00\n", USUAL),
    ("# x y\n0 1\n2 3\n", "[0 1; 2 3]"),
    ("0\n1\n", "[0; 1]"),
])
def test_a_table_is_read(command, text, cells):
    assert read(command, text) == cells


@pytest.mark.parametrize("text, cause", [
    ("0,1,2\n3,4,5\n", "header=yes or header=no"),
    ("x,y\n,\n1,2\n", "line 2 has no values"),
    (",\n1,2\n", "line 1 has no values"),
    ('x\n""\n1\n', "line 2 has no values"),
    ("x\n\n1\n", "line 2 has no values"),
    (",1,2\n,3,4\n5,6,7\n,8,9\n", "has no label"),
    (",x,y\n0,1,2\n1,3", "line 3 has fewer values"),
])
def test_nothing_is_guessed(command, text, cause):
    Path("a.csv").write_text(text)
    assert cause in command.error("INPUT a.csv a")


def test_header_settles_the_first_line(command):
    assert read(command, "0,1\n2,3\n", "header=yes") == "[2 3]"
    assert read(command, "0,1\n2,3\n", "header=no") == "[0 1; 2 3]"


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt"])
def test_a_first_row_that_counts_reads_back(command, name):
    assert command.prints(f"OUTPUT {name} [0 1 2; 3 4 5]\nINPUT {name} a\nPRINT a") == ["[0 1 2; 3 4 5]"]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(command, save):
    save("one.npz", np.eye(2, dtype=bool))
    save("two.npz", x=np.arange(3), y=np.asfortranarray([[1.5, 2], [3, 4]]))
    script = 'INPUT one.npz a\nINPUT two.npz b name=y\nwhich = "x"\nINPUT two.npz c name=(which)\nPRINT a b c'
    assert command.prints(script) == ["[1 0; 0 1] [1.5 2; 3 4] [0 1 2]"]
    assert '2 arrays; choose with name= among "x", "y"' in command.error("INPUT two.npz a")
    assert 'no array called "z"' in command.error("INPUT two.npz a name=z")


def test_a_damaged_npz(command):
    np.savez("a.npz", np.zeros(100))
    whole = Path("a.npz").read_bytes()
    Path("a.npz").write_bytes(whole[:500] + b"1" + whole[501:])
    assert "damaged" in command.error("INPUT a.npz a")
    Path("a.npz").write_bytes(whole[:500])
    assert "cut off" in command.error("INPUT a.npz a")
    with zipfile.ZipFile("a.npz", "w") as archive:
        archive.writestr("notes.txt", "hello")
    assert "not a .npy file" in command.error("INPUT a.npz a")
