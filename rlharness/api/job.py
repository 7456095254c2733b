"""Checked settings, ready to train."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rlharness.analysis import truth
from rlharness.analysis.run import NO_TABLE, UNBOUNDED
from rlharness.analysis.scores import SCORES
from rlharness.api import parts
from rlharness.api.result import Result
from rlharness.api.settings import Settings
from rlharness.api.sources import own_sources
from rlharness.engine.budget import Budget
from rlharness.engine.code import Code, is_ours, source_digest
from rlharness.engine.layout import Layout
from rlharness.engine.machine import available_cores
from rlharness.engine.plan import Plan
from rlharness.engine.train import Trainer, Watch
from rlharness.envs.mdp import MDP
from rlharness.envs.stepped import Environment
from rlharness.errors import HarnessError, flag, number, one_of, whole
from rlharness.exact.optimal import Unbounded
from rlharness.learners.schedules import schedule

EXACT_STATES = 2500  # above this, exact figures take longer than training and wait to be asked for
DEFAULT_MAX_STEPS = 10_000
MAX_CHECKPOINTS = 100_000
LARGEST = 2**31 - 1
NOT_STORED = ("tracking", "experiment", "workers", "resume")


@dataclass(frozen=True)
class Job:
    settings: Settings
    plan: Plan
    exact_omitted: str | None
    checkpoint_times: list[int]
    checkpoint_seeds: int

    @cached_property
    def params(self) -> dict[str, Any]:
        """Only what affects the result, under the names that users type."""
        settings, budget = self.settings, self.plan.budget
        values, choices = settings.values, settings.choices
        params = {"algo": choices["algo"], "env": choices["env"]}
        params |= {
            "alpha": values["alpha"],
            "gamma": values["gamma"],
            "explore": choices["explore"],
        }
        params |= dict(_arguments(settings, "explore")) | dict(_arguments(settings, "algo"))
        params |= {
            "q_init": values["q_init"],
            budget.unit: budget.size,
            "max_steps": budget.max_steps,
        }
        params |= {"seeds": self.plan.seeds, "seed": self.plan.seed} | dict(
            _arguments(settings, "env")
        )
        return {key: _canonical(value) for key, value in params.items()}

    @cached_property
    def fingerprint(self) -> str:
        """Equal only for jobs whose stored results would be. Related jobs share a prefix."""
        plan = self.plan
        facts: list[object] = [
            sorted(self.params.items()),
            self.exact_omitted,
            self.checkpoint_times,
        ]
        facts += [self.checkpoint_seeds, plan.env.digest]
        if self.own_classes:
            # What `setup` makes may come from a data file, which no digest of code would notice.
            trial = plan.first_trial()
            memory = Layout.of(trial.learner, plan.env.actions).leaves(trial.learner)
            facts += [Code([*self.own_classes, dict(memory)]).digest]
        else:
            facts += [repr(type(plan.learner)), repr(type(plan.policy))]
        package = source_digest("envs", "learners", "engine", "exact", "analysis", "api")
        return (
            package[:8]
            + plan.env.digest[:8]
            + hashlib.sha256(repr(facts).encode()).hexdigest()[:24]
        )

    @property
    def own_classes(self) -> list[type]:
        classes = [type(self.plan.learner), type(self.plan.policy)]
        return [] if all(map(is_ours, classes)) else classes

    def run(
        self,
        progress: Callable[[float], None] = lambda _: None,
        compiled: Callable[[], object] = lambda: None,
    ) -> Result:
        """`compiled` is called once nothing remains that could refuse the job."""
        plan, omitted, recorder, watch = self.plan, self.exact_omitted, None, None
        if self.checkpoint_times and isinstance(plan.env, MDP):
            times, seeds = self.checkpoint_times, self.checkpoint_seeds
            try:
                recorder = truth.CheckpointRecorder(plan.env, plan.gamma, times, seeds)
                watch = Watch(times, seeds, recorder.look)
            except Unbounded:
                omitted = UNBOUNDED
        trainer = Trainer(plan, watch)
        compiled()
        return Result(
            params=self.params,
            config={k: v for k, v in self.settings.values.items() if k not in NOT_STORED},
            env=plan.env,
            budget=plan.budget,
            training=trainer.run(progress),
            checkpoints=recorder.finish(plan.budget.max_steps) if recorder else None,
            exact_omitted=omitted,
            sources=own_sources(self.own_classes),
        )


def build_job(settings: Settings, env: Environment | None = None) -> Job:
    """Keys that turn out to have no effect on this environment join `settings.unread`."""
    values = settings.values
    alpha, gamma = schedule("alpha", values["alpha"]), number("gamma", values["gamma"], 0, 1)
    learner, policy = parts.build_learner(settings), parts.build_exploration(settings)
    env = env or parts.build_env(settings)
    workers = values["workers"]
    plan = Plan(
        env=env,
        learner=learner,
        policy=policy,
        alpha=alpha,
        gamma=gamma,
        q_init=number("q_init", values["q_init"]),
        budget=_budget(settings, env),
        seed=whole("seed", values["seed"], 0, 2**63 - 1),
        seeds=whole("seeds", values["seeds"], 1),
        workers=available_cores() if workers is None else whole("workers", workers, 1, 4096),
        interpreted=flag("interpreted", values["interpreted"]),
    )
    flag("resume", values["resume"])
    omitted, times = (
        _why_no_exact(settings, env),
        _checkpoint_times(values["checkpoints"], plan.budget),
    )
    seeds = min(whole("checkpoint_seeds", values["checkpoint_seeds"], 1), plan.seeds)
    if omitted:
        for key in (
            {"checkpoints", "checkpoint_seeds"}.intersection(settings.typed) if times else ()
        ):
            settings.unread[key] = f"{key} needs exact figures. {omitted}"
        times = []
    plan.check_memory(working_bytes=seeds * len(times) * (40 + env.available.size // 4))
    score = one_of("score", values["score"], SCORES)
    if SCORES[score].exact and (omitted or (score == "episodes_to_optimal" and not times)):
        raise HarnessError(f"score={score} can't be had. {omitted or 'It needs checkpoints.'}")
    return Job(settings, plan, omitted, times, seeds if times else 0)


def _budget(settings: Settings, env: Environment) -> Budget:
    values, typed = settings.values, settings.typed
    limit = values["max_steps"]
    max_steps = (env.step_limit or DEFAULT_MAX_STEPS) if limit is None else limit
    max_steps = whole("max_steps", max_steps, 1, LARGEST)
    if values["steps"] is not None and "episodes" in typed:
        if "steps" in typed:
            raise HarnessError("steps and episodes are two ways to give the budget. Give one.")
        values["steps"] = None  # the command line beats an experiment's file
    if values["steps"] is not None:
        return Budget("steps", whole("steps", values["steps"], 1, 10**15), max_steps)
    episodes = whole("episodes", values["episodes"], 1)
    return Budget("episodes", whole("episodes", episodes, 1, LARGEST), max_steps)


def _why_no_exact(settings: Settings, env: Environment) -> str | None:
    wanted = settings.values["exact"]
    if wanted is not None and not flag("exact", wanted):
        return "No exact figures, as exact=false."
    if not isinstance(env, MDP):
        if wanted:
            settings.unread["exact"] = NO_TABLE
        return NO_TABLE
    asked = wanted or ("checkpoints" in settings.typed and settings.values["checkpoints"])
    if env.states > EXACT_STATES and not asked:
        return (
            f"No exact figures: above {EXACT_STATES:,} states they are computed only on request "
            f"(exact=true), and this has {env.states:,}."
        )
    return None


def _checkpoint_times(setting: Any, budget: Budget) -> list[int]:
    if isinstance(setting, list):
        return sorted({whole("A checkpoint", time, 1, budget.size) for time in setting})
    return truth.checkpoint_times(whole("checkpoints", setting, 0, MAX_CHECKPOINTS), budget.size)


def _arguments(settings: Settings, part: str) -> Iterator[tuple[str, Any]]:
    waiting = [(f"{part}.{name}", value) for name, value in settings.arguments(part).items()]
    for key, value in waiting:
        if isinstance(value, dict):
            waiting += [(f"{key}.{name}", inner) for name, inner in value.items()]
        elif value is not None and "\n" not in str(value):  # a drawn map is an artifact
            yield settings.spelling.get(key, key), value


def _canonical(value: Any) -> Any:
    """So that gamma=1 and gamma=1.0 are the same setting."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return json.dumps(value, separators=(",", ":")) if isinstance(value, list) else value
