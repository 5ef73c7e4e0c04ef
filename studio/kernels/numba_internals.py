"""Every use of Numba's private API. After an upgrade, run tests/kernels/test_numba_internals.py."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pkgutil import resolve_name
from typing import Any
from zlib import crc32

import numba
from llvmlite import ir
from llvmlite.binding import Linkage, parse_assembly
from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from numba.core.cgutils import for_range, get_or_insert_function, unpack_tuple
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.core.types import unliteral
from numba.core.typing.templates import AttributeTemplate, infer_getattr

from studio.kernels.cache_key import module_folder

__all__ = [
    "AttributeTemplate",
    "cache_on_disk",
    "dispatcher",
    "for_range",
    "get_or_insert_function",
    "ignore_constants",
    "infer_getattr",
    "unpack_tuple",
]


class _AlignedStack(Lower):
    """Otherwise vectors that spill from the registers straddle cache lines, by luck of launch."""

    def init(self) -> None:
        """Numba's names depend on the order of compiling, and kernels compile in many processes."""
        super().init()
        if not self.flags.no_cpython_wrapper:
            about = self.fndesc
            kinds = crc32(str(about.argtypes).encode())
            name = f"{about.modname}.{about.qualname}.{kinds:x}"
            about.mangled_name = f"_ZN{len(name)}{name}E"

    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("nounwind")  # llvmlite omits alignstack from an empty set.
        self.function.attributes.alignstack = 64


class _Unoptimised(JITCodeLibrary):
    """A routine's LLVM IR, as written. Numba would optimise it and emit its machine code, and then
    do both again inside each caller, and each caller's caller."""

    _linking_libraries: list[Any]

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Linked(_Unoptimised):
    """A kernel with all the routines under it, optimised once.

    Other kernels stay outside it, as machine code that is loaded first and called by name.
    """

    def finalize(self) -> None:
        libraries = self._linking_libraries
        for library in libraries:  # It grows.
            if type(library) is _Unoptimised:
                libraries += [new for new in library._linking_libraries if new not in libraries]
        self._reload_init.update(each.load for each in libraries if hasattr(each, "load"))
        self._linking_libraries = [each for each in libraries if not hasattr(each, "load")]
        JITCodeLibrary.finalize(self)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)

    def _get_module_for_linking(self) -> Any:
        """The cache keeps this beside the machine code. Only its names are ever read from it."""
        symbols = *self._final_module.functions, *self._final_module.global_variables
        names = ir.Module()
        for symbol in symbols:
            if symbol.name and not symbol.is_declaration:
                ir.GlobalVariable(names, ir.IntType(8), symbol.name).initializer = ir.IntType(8)(0)
        return parse_assembly(str(names))


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "aligned_lowering"
    lowering_class = _AlignedStack

    def run_pass(self, state: Any) -> bool:
        is_routine = state.flags.no_compile = state.flags.no_cpython_wrapper
        kind = _Unoptimised if is_routine else _Linked
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        super().run_pass(state)
        if is_routine:  # Callers find it by its entry point, which must be some built-in function.
            state["cr"] = state["cr"]._replace(cfunc={}.update)
            state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


_NEEDLESS = {"nopython_rewrites"}  # It serves array expressions, which would allocate.


_signatures: dict[object, Any] = {}


def _remembering(resolve: Callable[..., Any]) -> Callable[..., Any]:
    """Numba tries dozens of candidates for each `a + b`, and then once more to emit it."""

    def remembered(function: Any, kinds: Any, named: Any) -> Any:
        plain = getattr(function, "typing_key", function)
        if named or getattr(plain, "__module__", "") != "_operator":
            return resolve(function, kinds, named)
        if (key := (function, *kinds)) not in _signatures:
            _signatures[key] = resolve(function, kinds, named)
        return _signatures[key]

    return remembered


class _Compiler(CompilerBase):
    def compile_extra(self, function: Any) -> Any:
        context = self.state.typingctx
        if "resolve_function_type" in vars(context):
            return super().compile_extra(function)
        context.resolve_function_type = _remembering(context.resolve_function_type)
        try:
            return super().compile_extra(function)
        finally:
            del context.resolve_function_type

    def define_pipelines(self) -> list[Any]:
        line = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes = (pair for pair in line.passes if pair[0].name() not in _NEEDLESS)
        line.passes = [(_Lowering if p is NativeLowering else p, note) for p, note in passes]
        line.finalize()
        return [line]


class _Locator(UserProvidedCacheLocator):
    def __init__(self, function: Any, file: str) -> None:
        self._py_file, self._lineno = file, function.__code__.co_firstlineno
        self._cache_path = str(module_folder(function.__module__))

    def get_source_stamp(self) -> str:
        """The folder's name covers the sources. Numba's stamp differs between installs."""
        return ""

    @classmethod
    def from_function(cls, function: Any, file: str) -> _Locator:
        return cls(function, file)


class _CheckedCode(CompileResultCacheImpl):
    """Machine code is stored with a checksum, because damaged code would crash the process."""

    _locator_classes = (_Locator,)

    def reduce(self, result: Any) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(result))
        return crc32(content), content

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        checksum, content = payload
        if checksum != crc32(content):
            raise ValueError("damaged machine code")
        return super().rebuild(target_context, pickle.loads(content))


class _ForgivingCache(FunctionCache):
    """A damaged or unwritable cache costs a compile, never a failure."""

    _impl_class = _CheckedCode

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # Numba would first import all of its compiler, which takes a third of a second.
            return self._load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise nearly anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


@contextmanager
def _configured(**settings: object) -> Iterator[None]:
    """Numba's settings are global, and the user's own compiled code must keep theirs."""
    with global_compiler_lock:
        theirs = {name: getattr(numba.config, name) for name in settings}
        vars(numba.config).update(settings)
        try:
            yield
        finally:
            vars(numba.config).update(theirs)


def dispatcher(function: Callable[..., Any], **settings: Any) -> Any:
    """`numba.njit`, for a function that never allocates and so needs no reference counting.

    Vectors exist only in compiled code, so NUMBA_DISABLE_JIT does not apply to it.
    """
    with _configured(DISABLE_JIT=False):
        compiled = numba.njit(function, _nrt=False, pipeline_class=_Compiler, **settings)
    compiled.compile = _configured(DISABLE_JIT=False)(compiled.compile)
    return compiled


def cache_on_disk(compiled: Any) -> None:
    with _configured(CACHE_LOCATOR_CLASSES=""):
        compiled._cache = _ForgivingCache(function := compiled.py_func)
    ignore_constants(compiled)
    add = compiled.add_overload

    def add_overload(result: Any) -> None:
        name = f"{function.__module__}:{function.__qualname__}"
        result.library.load = partial(_load, name, result.signature.args)
        add(result)

    compiled.add_overload = add_overload


def _load(name: str, kinds: tuple[Any, ...]) -> None:
    resolve_name(name).compile(kinds)


def ignore_constants(compiled: Any) -> None:
    """Numba would compile a function once more for each constant that a caller passes."""
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template([*map(unliteral, kinds)], named)
