"""How functions are compiled.

A kernel never allocates: its caller hands it every array. That lets numba drop reference
counting, which otherwise costs more than the arithmetic when small functions pass arrays around.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Final, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import caching, cgutils, codegen, compiler
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# In compiled code `int` and `float` keep a narrow type, and each type compiles a function anew.
int64 = cast(Callable[[Any], int], np.int64)
uint32 = cast(Callable[[Any], int], np.uint32)
float64 = cast(Callable[[Any], float], np.float64)

_OPTIONS = {"_nrt": False, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
# Most loops here are short. Unrolled, they run no faster, and take a fifth longer to compile.
llvm.set_option("", "-unroll-runtime=false")


@cache
def _digest(folder: Path) -> str:
    sources = [path.read_bytes() for path in sorted(folder.rglob("*.py"))]
    return hashlib.sha256(b"".join(sources)).hexdigest()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    compiled = numba.njit(cache=True, **_OPTIONS)(function)
    # numba checks only a kernel's own file, and would run stale code when a callee's changes.
    sources = _digest(Path(__file__).parent) + _digest(Path(function.__code__.co_filename).parent)
    kept = compiled._cache
    if numba.config.CACHE_DIR:  # then copies of the same sources share their machine code
        kept._cache_path = str(Path(numba.config.CACHE_DIR, sources[:12] + sources[-12:]))
        Path(kept.cache_path).mkdir(parents=True, exist_ok=True)
    name = f"{function.__module__}.{kept._impl.filename_base}"
    kept._cache_file = caching.IndexDataCacheFile(kept.cache_path, name, sources)
    # Before it loads any, numba imports all that compiling needs, scipy included: half a second.
    kept.load_overload = kept._load_overload
    return cast(Function, compiled)


def precomputed(function: Callable[[], Result]) -> Callable[[], Result]:
    """Keep a table that is slow to make beside the machine code, for as long as that is kept."""

    @cache
    def load() -> Result:
        kept = cast(Any, kernel(function))._cache
        result: Result | None = kept._cache_file.load(sys.version)
        if result is None:
            result = function()
            with suppress(OSError):
                kept._impl.locator.ensure_cache_path()
                kept._cache_file.save(sys.version, result)
        return result

    return load


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    """An inner function's code, left unoptimised and without its callees until a kernel links it.

    Otherwise numba optimises all that a function calls again at each level of calls above it.
    """

    _final_module: Any

    def finalize(self) -> None:
        # The engine gets only its variables. Given the code too, it would have kernels call that.
        shared = (v for v in self._final_module.global_variables if v.linkage.name == "common")
        code, self._final_module = (
            self._final_module,
            llvm.parse_assembly("\n".join(map(str, shared))),
        )
        self._finalize_final_module()
        self._final_module = code

    def _get_module_for_linking(self) -> Any:
        if self._shared_module is None:
            whole = super()._get_module_for_linking()
            for callee in dict.fromkeys(self._linking_libraries):
                whole.link_in(callee._get_module_for_linking(), preserve=True)
        return self._shared_module


class _PartCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Part(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


def _part(function: Function, **options: Any) -> Function:
    register = numba.extending.register_jitable(pipeline_class=_PartCompiler, **_OPTIONS, **options)
    return cast(Function, register(function))


def inner(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    return _part(function)


def inlined(function: Function) -> Function:
    """Like `inner`, for a small function in a hot loop."""
    return _part(function, forceinline=True)


def view(function: Function) -> Function:
    """For a one-line function that returns a slice, which only pasting into its caller allows."""
    return cast(Function, numba.njit(inline="always")(function))


def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_reading, keep_close, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        builder.call(hint, [address, for_reading, keep_close, as_data])

    return numba.void(array, numba.intp), generate


# prefetch(array, index) asks the processor for a row that will be read soon. Compiled code only.
prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)


LANES: Final = 16


def _add_product(_context: Any, total: Any, vector: Any, matrix: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        totals, factors, rows = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        lanes = ir.VectorType(ir.FloatType(), LANES)
        target = builder.bitcast(totals.data, lanes.as_pointer())
        first_row = builder.bitcast(rows.data, lanes.as_pointer())
        running = cgutils.alloca_once_value(builder, ir.Constant(lanes, None))
        with cgutils.for_range(builder, factors.nitems) as loop:
            factor = builder.load(builder.gep(factors.data, [loop.index]))
            spread = ir.Constant(lanes, None)
            for lane in range(LANES):
                spread = builder.insert_element(spread, factor, cgutils.int32_t(lane))
            term = builder.fmul(spread, builder.load(builder.gep(first_row, [loop.index]), align=4))
            builder.store(builder.fadd(builder.load(running), term), running)
        added = builder.fadd(builder.load(target, align=4), builder.load(running))
        builder.store(added, target, align=4)

    return numba.void(total, vector, matrix), generate


# add_product(total, vector, matrix) is `total += vector @ matrix[: len(vector)]` for contiguous
# float32 rows of LANES. numba leaves so short a loop scalar. Compiled code only.
add_product: Callable[[Any, Any, Any], None] = intrinsic(_add_product)


def _total(_context: Any, values: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.FloatType(), LANES)
        data = context.make_array(values)(context, builder, arguments[0]).data
        running = cgutils.alloca_once_value(builder, ir.Constant(lanes, None))
        with cgutils.for_range(builder, builder.udiv(arguments[1], cgutils.intp_t(LANES))) as loop:
            block = builder.gep(builder.bitcast(data, lanes.as_pointer()), [loop.index])
            builder.store(
                builder.fadd(builder.load(running), builder.load(block, align=4)), running
            )
        sums = builder.load(running)
        while (half := sums.type.count // 2) > 0:
            picks = ir.VectorType(cgutils.int32_t, half)
            low, high = (picks([*range(start, start + half)]) for start in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, part) for part in (low, high)))
        return builder.extract_element(sums, cgutils.int32_t(0))

    return numba.float32(values, numba.intp), generate


# total(values, count) is `values[:count].sum()` for float32 and a multiple of LANES. It adds in
# one order, so the processor's vector width changes no result. Compiled code only.
total: Callable[[Any, int], float] = intrinsic(_total)
