"""The verbs' flags. Each verb's code is a module of `verb`, imported when it is called."""

import argparse
import importlib
from typing import NoReturn

from rlharness.errors import HarnessError, one_of

_VERBS = {
    "ui": "Open MLflow's web interface on the stored runs.",
    "solve": "Print the exact optimal policy and values; with epsilon=, the best ε-greedy ones.",
    "replay": "Print each update that a learner makes along the given actions.",
    "compare": "Rank stored runs: the latest sweep's, those with the given ids, or a filter's.",
    "export": "Write stored runs, chosen as for compare, as one table.",
    "rerun": "Repeat a stored run, and say whether the bits match.",
}
_TAKE_IDS = ("compare", "export", "rerun")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise HarnessError(f"{message}. See {self.prog} --help.")


def run_verb(arguments: list[str]) -> None:
    if arguments[0] not in _VERBS:
        from rlharness.cli.arguments import refuse_key

        refuse_key(arguments[0])
    verb = one_of("The verb", arguments[0], [*_VERBS, "tune"], separator=" ")
    parser = _Parser(prog=f"rlharness {verb}", description=_VERBS[verb])
    words = "run ids or their first letters, and " * (verb in _TAKE_IDS) + "key=value settings"
    parser.add_argument("words", nargs="*", metavar="WORD", help=words)
    parser.add_argument("--config-dir", "-cd", help="a folder of your own config files")
    if verb == "ui":
        parser.add_argument("--port", type=int, help="by default 5000, or any that is free")
    if verb == "solve":
        parser.add_argument("--output", "-o", help="a .png file for the policy's picture")
    if verb == "replay":
        parser.add_argument(
            "--start", help="row,column on a grid; otherwise a state's name or number"
        )
        parser.add_argument("--actions", required=True, help="names or numbers: up,right,right")
    if verb in ("compare", "export"):
        parser.add_argument("--filter", help="an MLflow filter: \"params.algo = 'sarsa'\"")
    if verb == "compare":
        parser.add_argument("--output", "-o", help="a folder for the report, figures and tables")
    if verb == "export":
        parser.add_argument("--output", "-o", required=True, help="a .csv or .parquet file")
    if verb == "rerun":
        parser.add_argument(
            "--trust", action="store_true", help="run code that the stored run names"
        )
    options = parser.parse_intermixed_args(arguments[1:])
    options.ids = [word for word in options.words if "=" not in word and verb in _TAKE_IDS]

    from rlharness.api.compose import default_composer, quoted

    overrides = [quoted(word) for word in options.words if word not in options.ids]
    settings = default_composer(options.config_dir).settings(overrides)
    importlib.import_module(f"rlharness.cli.verb.{verb}").main(options, settings)
