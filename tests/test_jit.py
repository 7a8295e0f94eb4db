import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np
import pytest

from surveil import machine_code
from surveil.jit import kernel


class Pair(NamedTuple):
    first: object
    second: object


class Swapped(NamedTuple):
    second: object
    first: object


@kernel
def weighted_sum(table):
    total = 0.0
    for y in range(table.shape[0]):
        for x in range(table.shape[1]):
            total += table[y, x] * (y + 1) * (x + 3)
    return total


@kernel
def difference(pair):
    return pair.first - pair.second


@kernel
def echo(value):
    return value


@kernel
def clear(values):
    values[0] = 0


@kernel
def check(number):
    if number < 0:
        raise ValueError


def read_only(array):
    array.flags.writeable = False
    return array


LAYOUTS = (
    np.copy,
    np.asfortranarray,
    np.transpose,
    read_only,
    lambda a: a[::-1, ::2],
    lambda a: a[:0],
    lambda a: a[:1],
)


def test_every_array_gets_the_code_for_its_type_and_layout_in_any_order():
    random = np.random.default_rng(0)
    for _ in range(300):
        table = random.integers(-100, 200, random.integers(1, 6, 2)).astype(random.choice(["u1", "i1", "f4", "i4"]))
        table = random.choice(LAYOUTS)(table)
        assert weighted_sum(table) == weighted_sum.function(table.astype(float))


def test_tuples_are_told_apart_by_class_length_and_items():
    for _ in range(2):
        pairs = Pair(5, 2), Swapped(5, 2), Pair(5.5, 2), Pair(np.uint8(5), np.float32(0.25)), Pair(np.int64(1), 2)
        assert list(map(difference, pairs)) == [3, -3, 3.5, 4.75, -1]
        for value in None, True, 2**40, -0.5, (1, 2), (1, 2, 3), (1, 2.5), ((1, None), False), ():
            assert repr(echo(value)) == repr(value)


@pytest.mark.parametrize("unfit", [read_only(np.ones(3)), np.ones(3, np.dtype(float).newbyteorder()), "text"])
def test_what_numba_refuses_does_not_get_the_code_of_something_like_it(unfit):
    clear(fit := np.ones(3))
    assert fit.tolist() == [0, 1, 1]
    with pytest.raises(Exception, match=r"readonly|dtype|setitem"):
        clear(unfit)
    assert unfit[0] != 0


def test_failures_become_exceptions():
    assert (check(1), echo(1)) == (None, 1)
    with pytest.raises(RuntimeError, match="check"):
        check(-1)
    with pytest.raises(OverflowError):
        echo(2**70)


def test_a_call_keeps_no_reference():
    table, number = np.ones((2, 2)), 10**12
    weighted_sum(table), echo(1.0), echo(number)
    before = list(map(sys.getrefcount, (table, number, NotImplemented)))
    for _ in range(100):
        weighted_sum(table), echo(number)
    assert list(map(sys.getrefcount, (table, number, NotImplemented))) == before
    result, fresh = echo(number), number + 1
    assert sys.getrefcount(result) == sys.getrefcount(fresh)


def test_a_kernel_runs_without_the_gil():
    holds_gil = numba.types.ExternalFunction("PyGILState_Check", numba.int32())
    assert kernel(lambda: holds_gil())() == 0


def test_code_that_would_be_wrong_in_another_process_is_not_loaded(tmp_path):
    large = np.zeros(10**6)
    with pytest.raises(TypeError, match="address"):
        kernel(lambda index: large[index])(0)
    for needs, usable in (["exp"], True), (["exp", "a_helper_of_numba"], False):
        machine_code.write(tmp_path / "code", machine_code.Code([], needs))
        assert bool(machine_code.read(tmp_path / "code")) == usable


def test_threads_may_make_the_first_call_together():
    twice = kernel(lambda number: 2 * number)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(twice, [1, 1.5] * 8)) == [2, 3] * 8


PROGRAM = """
import sys, numpy as np
from surveil.jit import kernel
print(round(kernel(lambda x: np.log(x) + {})(np.e)), "numba" in sys.modules)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a program with one kernel; gives its result, and whether it compiled."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))

    def run(added=1):
        (tmp_path / "program.py").write_text(PROGRAM.format(added))
        return subprocess.check_output([sys.executable, tmp_path / "program.py"], text=True).strip()

    return run


def test_numba_is_needed_only_until_the_source_or_the_processor_changes(run, monkeypatch):
    assert [run(), run(), run(5)] == ["2 True", "2 False", "6 True"]
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    assert run() == "2 True"


def test_a_damaged_cache_is_replaced(run, tmp_path):
    run()
    (path,) = tmp_path.glob("cache/*/*/*")
    whole = path.read_bytes()
    for damaged in b"", whole[:-200] + bytes(200):
        path.write_bytes(damaged)
        assert run() == "2 True"
    assert run() == "2 False"


def test_a_cache_that_cannot_be_written_is_done_without(run, tmp_path):
    (tmp_path / "cache").write_text("in the way")
    assert run() == "2 True"
