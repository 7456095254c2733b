"""The source of a user's own learner, to store with its runs."""

import contextlib
import inspect
from pathlib import Path

from rlharness.engine.code import Code, is_ours
from rlharness.engine.plan import Plan

NOTEBOOK = "__main__.py"


def own_classes(plan: Plan) -> list[type]:
    return [cls for cls in (type(plan.learner), type(plan.policy)) if not is_ours(cls)]


def own_sources(plan: Plan) -> dict[str, str]:
    """Each module's whole file, under its import path. From a notebook, just the functions."""
    sources: dict[str, str] = {}
    for function in Code(own_classes(plan)).functions:
        path = Path(function.__code__.co_filename)
        if is_ours(function) or path.name == "<string>":
            continue
        if path.is_file() and path.name == Path(function.__globals__.get("__file__") or "").name:
            name = function.__globals__["__name__"].replace(".", "/")
            name += "/__init__.py" if path.name == "__init__.py" else ".py"
            sources[name] = "".join(inspect.findsource(function)[0])
        else:
            with contextlib.suppress(OSError):  # the plain interpreter's prompt keeps no source
                text = f"# {function.__qualname__}\n{inspect.getsource(function)}\n"
                sources[NOTEBOOK] = sources.get(NOTEBOOK, "") + text
    return sources
