"""The one entry point. A bare first word is a verb, and anything else goes to Hydra."""

import gc
import io
import os
import shlex
import sys
from pathlib import Path

from rlharness.cli import interrupts
from rlharness.cli.failures import exit_with, message_for
from rlharness.errors import HarnessError
from rlharness.tracking.address import redacted


def main() -> None:
    interrupts.install()
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    sys.path.append(str(Path.cwd()))  # the user's own learners, as `python -m` would find them
    command = shlex.join(["rlharness", *map(redacted, sys.argv[1:])])
    arguments = list(map(_without_password, sys.argv[1:]))
    try:
        if arguments and arguments[0].replace("_", "").isalnum() and arguments[0] != "tune":
            from rlharness.cli.verbs import run_verb

            run_verb(arguments)
        elif {"-h", "--help"}.intersection(arguments):
            from rlharness.cli.help import help_text

            print(help_text(arguments), end="")
        else:
            from rlharness.cli.hydra_entry import run_hydra

            run_hydra(arguments, command)
    except BrokenPipeError:  # as in `rlharness solve | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        debugging = "interpreted=true" in arguments and not isinstance(error, HarnessError)
        if debugging or (message := message_for(error)) is None:
            raise
        exit_with(message)
    finally:
        gc.freeze()  # spares a last collection over every imported module


def _without_password(argument: str) -> str:
    """Hydra and its launchers write overrides to files, so it travels in the environment."""
    key, _, value = argument.partition("=")
    if key.lstrip("+") != "tracking.uri" or redacted(value) == value:
        return argument
    os.environ["MLFLOW_TRACKING_URI"] = uri = value.strip("'\"")
    return f"{key}='{redacted(uri)}'"
