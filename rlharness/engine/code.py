"""Finds all the code that some classes use, to compile it and to tell when it has changed.

Numba's cache notices edits to one file only. This follows methods to the functions, modules
and constants that they name, so it serves classes defined in a notebook as well.
"""

import enum
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

PACKAGE = Path(__file__).parents[1]
_LIBRARIES = {"numpy", "numba", "scipy", "gymnasium", *sys.stdlib_module_names}


def is_ours(thing: Any) -> bool:
    return str(thing.__module__).startswith("rlharness.")


@functools.cache
def source_digest(*folders: str) -> str:
    digest = hashlib.sha256()
    for folder in folders:
        for path in sorted((PACKAGE / folder).glob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


class Code:
    def __init__(self, roots: Iterable[Any]) -> None:
        self.methods: set[str] = set()
        self.functions: list[FunctionType] = []
        self._seen: set[Any] = set()
        self._hash = hashlib.sha256()
        for root in roots:
            self._visit(root, ())
        self.digest = self._hash.hexdigest()[:24]

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _visit(self, thing: Any, names: tuple[str, ...]) -> None:
        """`names` are those in the code that mentions `thing`: a module's attributes among them."""
        thing = getattr(thing, "py_func", thing) if callable(thing) else thing
        if isinstance(thing, np.ndarray):
            self._note(thing.dtype, thing.shape, hashlib.sha256(thing.tobytes()).digest())
        elif isinstance(thing, int | float | complex | str | bytes | np.generic | enum.Enum | None):
            self._note(thing)
        elif isinstance(thing, tuple | list | dict):
            self._note(len(thing))
            for item in thing.items() if isinstance(thing, dict) else thing:
                self._visit(item, names)
        elif isinstance(thing, frozenset | set):
            self._note(sorted(map(repr, thing)))
        elif isinstance(thing, ModuleType):
            self._visit_module(thing, names)
        elif not isinstance(thing, FunctionType | type) or _in_library(thing):
            self._note(getattr(thing, "__name__", type(thing).__name__))
        elif thing not in self._seen:
            self._seen.add(thing)
            self._note(thing.__qualname__)
            if isinstance(thing, type):
                self._visit_class(thing)
            else:
                self.functions.append(thing)
                self._visit_function(thing)

    def _visit_module(self, module: ModuleType, names: tuple[str, ...]) -> None:
        self._note(module.__name__)
        if not _in_library(module) and (module, names) not in self._seen:
            self._seen.add((module, names))
            self._visit([vars(module).get(name) for name in names], names)

    def _visit_class(self, cls: type) -> None:
        self._visit(cls.__bases__, ())
        for name, member in vars(cls).items():
            if inspect.isfunction(member):
                self.methods.add(name)
            if not name.startswith("__") or name in ("__init__", "__post_init__"):
                self._note(name)
                self._visit(getattr(member, "__func__", member), ())

    def _visit_function(self, function: FunctionType) -> None:
        digest, names = _read_code(function.__code__)
        self._hash.update(digest)
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        named = [function.__globals__[name] for name in names if name in function.__globals__]
        for item in (function.__defaults__, function.__kwdefaults__, *closure, *named):
            self._visit(item, names)


@functools.cache
def _read_code(code: CodeType) -> tuple[bytes, tuple[str, ...]]:
    """A digest of the instructions, blind to comments and line numbers, and the names used."""
    names = code.co_names
    facts: list[object] = [code.co_code, names, code.co_varnames]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant, inner_names = _read_code(constant)
            names += inner_names
        facts.append(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)
    return hashlib.sha256(repr(facts).encode()).digest(), names


def _in_library(thing: Any) -> bool:
    name = thing.__name__ if isinstance(thing, ModuleType) else str(thing.__module__)
    return name.partition(".")[0] in _LIBRARIES
