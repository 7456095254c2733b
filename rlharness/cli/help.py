"""`--help`. Hydra's own takes half a second to list the choices."""

import argparse
import textwrap
from pathlib import Path

from rlharness.api.groups import CONF, GROUPS

_TEXT = """\
Tabular reinforcement-learning experiments, with the exact optimum beside every result.

  rlharness algo=nstep_sarsa n=5                      one run
  rlharness -m algo=sarsa,q_learning alpha=0.1,0.5    a sweep, then its comparison
  rlharness experiment=cliff_sarsa_vs_q               a published result, reproduced
  rlharness env=grid env.map=rooms.txt                a map of your own
  rlharness env=gym env.id=FrozenLake-v1 +env.kwargs.is_slippery=false
  rlharness --config-dir conf algo=speedy             a learner of your own

Verbs (rlharness VERB --help says more)
  ui        browse the stored runs         compare   rank stored runs, with figures
  solve     the exact optimum              export    stored runs as one table
  replay    each update, step by step      rerun     repeat a stored run, bit for bit
  tune      sweep as -m does, then run each algorithm's best setting on a fresh seed

Choices
{choices}

Keys, with their defaults (algo=q_learning env=cliff explore=epsilon_greedy hparams=tutorial)
  alpha=0.1            step size; like epsilon and temperature, a number or a schedule:
                       linear:START:END[:OVER]  exponential:START:END[:OVER]  visits:POWER[:START]
  gamma=0.9            discount
  epsilon=0.1          chance of a random action (explore=epsilon_greedy)
  temperature=1        (explore=softmax)
  c=2                  weight of the exploration bonus (explore=ucb)
  q_init=0             every action value at the start
  n=5                  steps in a return (nstep_sarsa, tree_backup)
  lam=0.9              trace decay (sarsa_lambda, q_lambda)
  traces=replacing     or accumulating (sarsa_lambda, q_lambda)
  planning_steps=20    updates from the model a step (dyna_q, dyna_q_plus, prioritized_sweeping)
  model=counts         or last, to keep only a pair's latest outcome (the same three)
  kappa=0.001          bonus for pairs long untried (dyna_q_plus)
  theta=0.0001         the smallest error worth queueing (prioritized_sweeping)
  episodes=1500        each seed's budget; steps=8000 gives it in steps instead
  max_steps            cuts an episode off; by default the environment's limit, else 10000
  seeds=30             independent repetitions, all in one run
  seed=0               which random streams they draw from
  checkpoints=20       times at which the exact regret is measured; or a list, [40,60,100]
  checkpoint_seeds=100 on how many seeds at most
  exact                true or false; by default, exact figures up to 2500 states
  score=late_return    what ranks a sweep; or return, greedy_value, episodes_to_optimal
  resume=true          a sweep reuses stored jobs; false runs them all again
  workers              threads, by default one for each core; never changes a result
  interpreted=false    true runs plain Python, for a debugger
  tracking.uri         by default MLFLOW_TRACKING_URI, else SQLite at outputs/mlflow.db
  tracking.experiment  by default MLFLOW_EXPERIMENT_NAME, else rlharness
  tracking.name        the run's or the sweep's name

--cfg job prints the settings of a command, an environment's keys included.
--hydra-help lists Hydra's own flags.
"""


def help_text(arguments: list[str]) -> str:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--config-dir", "-cd", default=CONF, type=Path)
    folders = (CONF, parser.parse_known_args(arguments)[0].config_dir)
    lines = []
    for group in GROUPS:
        names = {file.stem for folder in folders for file in (folder / group).glob("*.yaml")}
        lines += textwrap.wrap(
            ", ".join(sorted(names)), 98, initial_indent=f"  {group:12}", subsequent_indent=" " * 14
        )
    return _TEXT.format(choices="\n".join(lines))
