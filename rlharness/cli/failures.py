"""One short message for what went wrong."""

import sys
import sysconfig
import traceback
from pathlib import Path
from typing import NoReturn

from rlharness.errors import HarnessError
from rlharness.tracking.address import redacted

_PACKAGE = Path(__file__).parents[1]


def exit_with(message: str) -> NoReturn:
    sys.exit(f"rlharness: {redacted(message)}")


def message_for(error: BaseException) -> str | None:
    """None for a fault of ours, which should show its traceback."""
    if isinstance(error, HarnessError):
        return str(error)
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    if type(error).__module__.startswith("yaml"):
        return f"A config file is not valid YAML: {error}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if _runs_for_the_user(frame.filename):
            where = f"{frame.filename}, line {frame.lineno}:\n    {frame.line}"
            return f"{where}\n{type(error).__name__}: {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'The system refused'}: {error.strerror}."
    return "There isn't enough memory for that." if isinstance(error, MemoryError) else None


def _runs_for_the_user(file: str) -> bool:
    """The user's own code, or an environment that they named."""
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts")]
    ours = [f"{_PACKAGE}/", f"{_PACKAGE.parent}/hydra_plugins/", "<"]
    return "/gymnasium/" in file or not file.startswith((*libraries, *ours))
