"""Each private part of numba that the kernels rest on, so that an upgrade cannot drop it unseen."""

import ast
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.errors import NumbaError

import cfcore
from cfcore.runtime import arrays, kernels, simd
from cfcore.runtime.kernels import COMPILER, kernel, subroutine, watch_compiler
from cfcore.runtime.simd import LANE_COUNT, add_at, prefetch

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _no_kernels_yet(monkeypatch, tmp_path):
    """Compile into an empty cache, and keep these tests' kernels apart from the project's."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernels, "_KERNELS", [])
    for name, value in vars(type(COMPILER)()).items():
        monkeypatch.setattr(COMPILER, name, value)


def new_doubling():
    def double(value):
        return 2 * value

    return double


def llvm_of(dispatcher):
    return dispatcher.inspect_llvm(dispatcher.signatures[0])


def test_a_kernel_that_allocates_does_not_compile():
    def allocate(count):
        return len([count, count])

    assert numba.njit(allocate)(3) == 2
    with pytest.raises(NumbaError, match="NRT"):
        kernel(allocate)(3)


def test_a_subroutine_that_allocates_does_not_compile():
    @subroutine
    def allocate(count):
        return len([count, count])

    # The caller may allocate, so only the subroutine's own option can refuse.
    with pytest.raises(NumbaError, match="NRT"):
        numba.njit(lambda count: allocate(count))(3)


def test_kernels_and_subroutines_have_no_wrapper_for_c():
    double = subroutine(new_doubling())
    ours = kernel(lambda value: double(value))
    plain = numba.njit(new_doubling())
    assert ours(2) == plain(2) == 4
    assert "@cfunc." in llvm_of(plain)
    assert "@cfunc." not in llvm_of(ours)


def test_cached_code_is_used_only_while_the_sources_have_the_same_digest(monkeypatch):
    def is_loaded_from_cache(digest):
        monkeypatch.setattr(kernels, "_sources_digest", lambda: digest)
        double = kernel(new_doubling())
        assert double(2) == 4
        return bool(double.stats.cache_hits)

    assert not is_loaded_from_cache("first")
    assert is_loaded_from_cache("first")
    assert not is_loaded_from_cache("second")


def has_compiled_function(path):
    decorators = [
        ast.unparse(decorator).rpartition(".")[2]
        for node in ast.walk(ast.parse(path.read_bytes()))
        for decorator in getattr(node, "decorator_list", [])
    ]
    return not {"kernel", "vector_kernel", "subroutine", "inlined", "intrinsic"}.isdisjoint(
        decorators
    )


def test_the_digest_covers_every_file_with_compiled_code():
    compiled = set(filter(has_compiled_function, Path(cfcore.__file__).parent.rglob("*.py")))
    assert compiled > {Path(simd.__file__)}
    needed = compiled | {Path(arrays.__file__), Path(kernels.__file__)}
    assert needed <= set(kernels._kernel_sources())


def test_the_listener_follows_the_compiling_of_kernels_alone():
    was_busy = []

    @numba.extending.intrinsic
    def note_whether_busy(typing):
        was_busy.append(COMPILER.is_busy)
        return numba.types.void(), lambda *_: None

    first = kernel(lambda: note_whether_busy())
    second = kernel(new_doubling())
    numba.njit(new_doubling())(2)
    assert COMPILER.seconds_left == 0
    first()
    assert set(was_busy) == {True}
    assert not COMPILER.is_busy
    assert COMPILER.seconds_left > 0
    second(2)
    assert COMPILER.seconds_left == 0


def test_a_watch_sees_compiling_and_loading_but_not_running():
    def is_seen(double):
        with watch_compiler() as watch:
            double(2)
        return watch.was_active

    compiled = kernel(new_doubling())
    assert is_seen(compiled)
    assert not is_seen(compiled)
    loaded = kernel(new_doubling())
    assert is_seen(loaded)
    assert loaded.stats.cache_hits


def test_a_watch_sees_compiling_that_began_before_it(monkeypatch):
    monkeypatch.setattr(COMPILER, "is_busy", True)
    with watch_compiler() as watch:
        pass
    assert watch.was_active


def test_add_at_adds_to_neighboring_sums_with_one_vector_instruction():
    @kernel
    def add(sums, first, term):
        add_at(sums, first, (term, 2 * term))

    sums = np.ones(4)
    add(sums, 1, 0.25)
    assert sums.tolist() == [1, 1.25, 1.5, 1]
    assert "fadd <2 x double>" in llvm_of(add)


def test_prefetch_reaches_the_compiled_code_and_takes_any_index():
    @kernel
    def first_value(values, index):
        prefetch(values, index)
        return values[0]

    assert first_value(np.array([7.0]), 10**12) == 7
    assert "llvm.prefetch" in llvm_of(first_value)


def test_lanes_are_loaded_computed_with_and_stored_at_any_index():
    @kernel
    def compute(values, out):
        lanes = simd.load(values, 3)
        scaled = simd.multiply_add(simd.broadcast(0.5), lanes, simd.load(values, 1))
        simd.store(out, 2, simd.add(scaled, lanes))

    values = np.arange(20, dtype=np.float32)
    out = np.zeros(20, np.float32)
    compute(values, out)
    assert out.tolist() == [0, 0, *(1.5 * values[3:19] + values[1:17]), 0, 0]
    assert "<16 x float>" in llvm_of(compute)


@pytest.mark.parametrize("values", [np.zeros(32), np.zeros(32, np.float32)[::2]])
def test_lanes_come_only_from_contiguous_float32(values):
    @kernel
    def copy(values, out):
        simd.store(out, 0, simd.load(values, 0))

    with pytest.raises(NumbaError, match="load"):
        copy(values, np.zeros(LANE_COUNT, np.float32))


def test_store_sums_writes_the_sum_of_each_of_several_lanes():
    @kernel
    def sum_rows(rows, out):
        terms = (
            simd.load(rows[0], 0),
            simd.load(rows[1], 0),
            simd.load(rows[2], 0),
            simd.load(rows[3], 0),
        )
        simd.store_sums(out, 1, terms)

    rows = np.random.default_rng(0).integers(1000, size=(4, LANE_COUNT)).astype(np.float32)
    out = np.zeros(6, np.float32)
    sum_rows(rows, out)
    assert out.tolist() == [0, *rows.sum(axis=1), 0]
