"""The Python module."""

import os
import signal
import threading
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import cnum

ROOT = Path(__file__).parents[2]


def test_a_library_gene_on_an_array():
    solid = np.random.default_rng(1).random((40, 50)) < 0.8
    out = cnum.run("include ip.cdo\nedge a 0 out", {"a": solid}, backend="mc")["out"]
    assert out.dtype == np.float32
    assert np.array_equal(out > 0, solid & ~ndimage.binary_erosion(solid, np.ones((3, 3))))


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", ">i4", "u8", "f2", "f4", ">f4", "f8", "g"])
def test_any_dtype_and_strides(dtype):
    whole = np.arange(2 * 6 * 8 * 3).reshape(2, 6, 8, 3).astype(dtype)
    packed = np.zeros((4, 5), [("flag", "u1"), ("cell", dtype)])
    packed["cell"] = whole[0, :4, :5, 0]
    for array in (whole, whole[1], whole[0, ::-2, ::3, 1].T, whole[1, :, :, ::-1], packed["cell"],
                  np.broadcast_to(whole[0, 0, :, 0], (3, 8))):
        assert np.array_equal(cnum.run("b = a + 0", {"a": array}, precision="f64")["b"], array)
    assert cnum.run("", {"a": whole[0, 0, 0]})["a"].shape == (1, 3)


def test_a_machine_keeps_registers_and_definitions(capsys):
    machine = cnum.Machine("cpu", report=True)
    machine.update(total=0, word="größe")
    machine.run("proc add a b\na = a + b\nend")
    script = machine.compile("param k = 1\nadd total (k * sum(x))", params={"k": 2}, inputs=["x"])
    for value in (1, 2):
        machine.run(script, {"x": [[value, value]]})
    assert machine["total"] == 12 and sorted(machine) == ["k", "total", "word", "x"]
    assert machine.report["statements"][1]["name"] == "add"
    machine.run("PRINT word $1", args=[3])
    assert capsys.readouterr().out == "größe 3\n"
    del machine["x"]
    assert machine.get("x") is None


def test_booleans_go_in_and_come_back():
    mask = np.random.default_rng(1).random((4, 6, 2)) < 0.5
    registers = cnum.run("def same B=[1] dt=1\nb = max(a, a)\nsame b 0 c 1", {"a": mask[::-1]})
    assert registers["b"].dtype == bool and np.array_equal(registers["b"], mask[::-1])
    assert np.array_equal(registers["c"], np.where(mask[::-1], 1, -1))


@pytest.mark.parametrize("dtype", ["i4", ">u4", "i8", "u8"])
def test_integers_are_exact_or_refused(dtype):
    odd = np.array([[2**24 + 1]], dtype)
    assert cnum.run("", {"a": odd + 1})["a"] == 2**24 + 2
    assert cnum.run("", {"a": odd}, precision="f64")["a"] == 2**24 + 1
    with pytest.raises(cnum.Error, match="--precision f64"):
        cnum.run("", {"a": odd})
    for value in ([2**53 + 1], 2**53 + 1):
        with pytest.raises(cnum.Error, match="beyond 2.53"):
            cnum.run("", {"a": value}, precision="f64")


def test_params_are_honoured_or_refused():
    machine = cnum.Machine("cpu")
    machine.run('param F = 1\nparam name = ""')
    assert machine.run('out = "{F}{name}"', params={"F": 0.5, "name": 7})["out"] == "0.57"
    assert cnum.run("param F = 1\nout = F", {"F": 5})["out"] == 5
    for script, registers, params in [("", {}, {"out": 1}), ("", {}, {"F": [1, 2]}), ("", {"F": 2}, {"F": 3}),
                                      (machine.compile(""), {}, {"F": 3})]:
        with pytest.raises(cnum.Error, match="param"):
            machine.run(script, registers, params=params)


def test_the_device_is_the_commands():
    assert cnum.run("NEW a 1 1 fill=2", backend="cuda-emu", device=0)["a"] == 2
    with pytest.raises(cnum.Error, match="there is no GPU 1"):
        cnum.run("NEW a 1 1", backend="cuda-emu", device=1)
    with pytest.raises(cnum.Error, match="and not mc"):
        cnum.Machine(device=0)


def test_the_seed_is_the_commands():
    draws = [cnum.run("RANDOM a 1 1", seed=seed)["a"].item() for seed in (None, 0, 1, 1)]
    assert len(set(draws)) == 3 and draws[2] == draws[3]


def test_a_script_file_finds_the_modules(command):
    registers = cnum.run(ROOT / "cdo-scripts/count-objects.cdo", args=[ROOT / "cdo-scripts/shapes.png"])
    labels, count = ndimage.label(registers["picture"] > 0, np.ones((3, 3)))
    assert np.array_equal(registers["objects"], labels) and registers["n"] == count
    assert np.allclose(registers["table"][:, 1:3], ndimage.center_of_mass(labels > 0, labels, range(1, count + 1)))


def test_errors_are_the_commands(command):
    with pytest.raises(cnum.Error) as raised:
        cnum.run("a = [1 2] + [1 2 3]")
    assert f"{raised.value}\n" == command.finish(1, "a = [1 2] + [1 2 3]")[1].replace("<command line>", "<script>")
    for registers, options in [({"a": [1j]}, {}), ({"a": np.zeros((0, 3))}, {}), ({"a": np.zeros((0, 1, 1, 1))}, {}),
                               ({"a b": 1}, {}), ({}, {"backend": "abacus"}), ({}, {"machine": "hap:5"})]:
        with pytest.raises(cnum.Error):
            cnum.run("", registers, **options)


def test_errors_have_their_place_and_warnings_are_pythons(capfd):
    with pytest.raises(cnum.Error) as raised:
        cnum.run("a = 1\nb = 2 + unknown")
    assert (raised.value.line, raised.value.column) == (2, 9)
    unstable = "dynamics d a dt=1\na' = laplace(a)\nend\nRANDOM a 4 4\nd a 1"
    with pytest.warns(cnum.Warning, match="dt") as caught:
        cnum.run(unstable)
    assert caught[0].filename == __file__ and capfd.readouterr().err == ""
    with warnings.catch_warnings(), pytest.raises(cnum.Warning):
        warnings.simplefilter("error")
        cnum.run(unstable)


def test_a_callback_sees_each_step_and_may_stop_the_run():
    machine, seen = cnum.Machine(), []
    machine.on_each_step(lambda step: seen.append((step, step.time, step.output)))
    machine.run("dynamics halve a dt=0.5\na' = -a\nend\na = [8 16]\nhalve a 1")
    assert [(time, a.tolist()) for _, time, a in seen] == [(0, [[8, 16]]), (0.5, [[4, 8]]), (1, [[2, 4]])]
    with pytest.raises(cnum.Error, match="in the callback"):
        seen[0][0].state
    machine.on_each_step(lambda step: 1 / (0.5 - step.time))
    with pytest.raises(ZeroDivisionError):
        machine.run("halve a 1")
    assert machine["a"].tolist() == [[2, 4]]


@pytest.mark.parametrize("backend", ["mc", "ref", "cuda-emu"])
@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3), (2, 3, 5, 7)])
def test_a_view_is_read_only_and_outlasts_its_register(backend, shape):
    array = np.random.default_rng(1).random(shape, "f4")
    machine = cnum.Machine(backend)
    machine["a"] = array
    view = machine.view("a")
    assert not view.flags.writeable and not np.shares_memory(view, machine["a"])
    assert backend != "mc" or np.shares_memory(view, machine.view("a"))
    machine.run("repeat 3\na = a + 1\nend" + "\nPASTE [9] a at=[0 0]" * (len(shape) == 2))
    del machine
    assert np.array_equal(view, array)


def test_dlpack_goes_both_ways():
    class Foreign:
        def __dlpack__(self, **options):
            return np.arange(6.0).reshape(2, 3).T.__dlpack__(**options)

        def __dlpack_device__(self):
            return np.arange(1).__dlpack_device__()

    machine = cnum.Machine().run("b = 2 * a", {"a": Foreign()})
    # Before NumPy 2.1, DLPack cannot say that an array is read-only.
    is_new = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
    assert np.from_dlpack(machine.view("b") if is_new else machine["b"]).tolist() == [[0, 6], [2, 8], [4, 10]]


def test_a_run_copies_only_what_is_read():
    big = np.zeros((1000, 1000), "f4")
    tracemalloc.start()
    registers = cnum.run("b = a + 1\nc = a + 2\ntotal = sum(b)", {"a": big})
    assert registers["total"] == 1e6 and tracemalloc.get_traced_memory()[1] < big.nbytes / 4
    tracemalloc.stop()
    registers["c"][0, 0] = 7
    assert registers["c"][0, :2].tolist() == [7, 2]


def test_other_threads_run_meanwhile_and_ctrl_c_is_honoured():
    machine = cnum.Machine()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread needs the GIL.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        machine.run("n = 0\nwhile 1\nn = n + 1\nend")
    signal.signal(signal.SIGINT, before)
    assert machine.run("m = n > 0")["m"] == 1


def test_an_executed_chip_gives_its_own_results():
    flat = np.full((32, 32), 0.5)
    counted, executed = (cnum.run("b = -a", {"a": flat}, machine="scamp5", execute_pes=executes)["b"]
                         for executes in (False, True))
    assert (counted == -0.5).all() and 0 < abs(executed - counted).max() < 0.05
