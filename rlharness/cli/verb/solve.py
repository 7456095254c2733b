from argparse import Namespace

from rlharness.api.settings import Settings
from rlharness.api.solving import solve_settings
from rlharness.render.text import solution_text


def main(options: Namespace, settings: Settings) -> None:
    print(solution_text(solve_settings(settings)))
