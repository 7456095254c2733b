"""Steps a second."""

import json
import resource
import subprocess
import time

import gymnasium as gym
import numpy as np

import rlharness
from benchmarks.bench import (
    HEADER,
    HERE,
    WORK,
    as_table,
    contender,
    duration,
    fastest,
    millions,
    our_rate,
    random_map,
    require_learned,
    row,
)
from examples.speedy import SpeedyQ

LATE_RETURN = {"q_learning": -31.6, "sarsa": -18.0}
TABLES = {
    "Taxi": ({"env": "gym", "env.id": "Taxi-v4", "episodes": 3000}, -5),
    "FrozenLake 8×8": (
        {"env": "gym", "env.id": "FrozenLake8x8-v1", "gamma": 0.99, "episodes": 5000},
        0.1,
    ),
}


def scalar_loop():
    WORK.mkdir(exist_ok=True)
    program = WORK / "scalar_loop"
    subprocess.run(
        ["cc", "-O3", "-march=native", HERE / "baselines/scalar_loop.c", "-o", program], check=True
    )
    rate, late = max(
        tuple(map(float, subprocess.check_output([program, "2000"]).split())) for _ in range(3)
    )
    require_learned(abs(late - LATE_RETURN["q_learning"]) < 1, "scalar_loop.c")
    return rate


def against_baselines():
    yield HEADER

    def cliff(algo="q_learning", **keys):
        rate, result = our_rate(algo=algo, **keys)
        require_learned(abs(result.returns[:, 1400:].mean() - LATE_RETURN[algo]) < 6, algo)
        return rate

    c, one_core = scalar_loop(), cliff(seeds=4000, workers=1)
    yield row(
        "Q-learning, 4,000 seeds, one worker, against C",
        millions(one_core),
        millions(c),
        one_core / c,
        1.4,
    )
    alone = cliff(seeds=1, episodes=1_000_000)
    yield row(
        "One seed, a million episodes, against C", millions(alone), millions(c), alone / c, 0.7
    )
    for algo, script in (("q_learning", "jax_vmap.py"), ("sarsa", "jax_sarsa.py")):
        jax, late = contender("jax", f"baselines/{script}")
        require_learned(abs(late - LATE_RETURN[algo]) < 2, script)
        ours = cliff(algo, seeds=4000)
        yield row(
            f"`{algo}`, 4,000 seeds, all cores, against JAX",
            millions(ours),
            millions(jax),
            ours / jax,
            2.2,
        )

    for name, (keys, learned) in TABLES.items():
        ours, result = our_rate(seeds=1000, **keys)
        env, steps = result.env, int(result.steps_taken.mean())
        problem = {"P": as_table(env), "starts": env.start.nonzero()[0].tolist(), "steps": steps}
        (WORK / "table.json").write_text(
            json.dumps(problem | {"gamma": result.gamma, "limit": env.step_limit})
        )
        jax, late = contender("jax", "baselines/jax_tables.py", WORK / "table.json")
        require_learned(min(late, result.late_return.mean()) > learned, name)
        yield row(
            f"Q-learning on {name}, all cores, against JAX",
            millions(ours),
            millions(jax),
            ours / jax,
            2,
        )

    from benchmarks.baselines.plain_harness import learn

    plain, _ = fastest(lambda: [learn(seed, 0.1, 0.9, 0.1, 1500) for seed in range(10)])
    ours, _ = fastest(lambda: [rlharness.run(seeds=1, seed=seed) for seed in range(10)])
    yield row(
        "A repeated `run(seeds=1)`, against `learn`",
        duration(ours / 10),
        duration(plain / 10),
        plain / ours,
        5,
    )


def among_learners():
    """Each against our own Q-learning on the cliff, with one worker."""
    yield HEADER
    base, _ = our_rate(seeds=2000, workers=1)

    def against(work, target, updates=1, **keys):
        rate = updates * our_rate(workers=1, **{"seeds": 2000} | keys)[0]
        return row(work, millions(rate), millions(base), rate / base, target)

    for algo in ("sarsa", "expected_sarsa", "double_q"):
        yield against(f"`{algo}`", 0.6, algo=algo, seeds=1000)
    yield against("The example learner", 0.6, algo=SpeedyQ(momentum=0.1))
    yield against("Dyna-Q, updates a second", 1.0, updates=21, algo="dyna_q", seeds=200)
    yield against("Q-learning on `cliff_slippery`", 0.5, env="cliff_slippery", seeds=400)
    for name, (keys, _) in TABLES.items():
        yield against(f"Q-learning on {name}", 0.5, seeds=500, **keys)

    for name, keys in (("Blackjack-v1", {}), ("Taxi-v4", {"fickle_passenger": True})):
        env = gym.make(name, **keys)
        ours, _ = our_rate(env=env, seeds=1, steps=50_000)
        actions = np.random.default_rng(0).integers(env.action_space.n, size=50_000).tolist()
        bare = len(actions) / fastest(lambda env=env, actions=actions: _only_step(env, actions))[0]
        yield row(
            f"Stepping {name}, against a loop of `step`",
            millions(ours),
            millions(bare),
            ours / bare,
            0.5,
        )

    for algo in (
        "nstep_sarsa",
        "tree_backup",
        "sarsa_lambda",
        "q_lambda",
        "dyna_q",
        "dyna_q_plus",
        "prioritized_sweeping",
    ):
        # The same room in a larger table is the same work. On an open map it isn't: episodes are
        # longer, so there are more traces, and the queue of errors never empties.
        maps = random_map(10, 10), random_map(10, 10, walled_to=100), random_map(100, 100)
        small, walled, large = (
            our_rate(algo=algo, seeds=4, steps=500_000, workers=1, **m)[0] for m in maps
        )
        work = f"`{algo}`, a 10×10 room within 100×100 (all open: {millions(large)})"
        yield row(work, millions(walled), millions(small), walled / small, 0.8)

    bare, steps = our_rate(env="cliff_book", hparams="textbook", episodes=5000, seeds=1000)[0], 0
    began = time.perf_counter()
    for algo in ("sarsa", "q_learning", "expected_sarsa"):
        for alpha in np.linspace(0.1, 1, 19):
            keys = {"env": "cliff_book", "hparams": "textbook", "episodes": 100, "seeds": 50_000}
            steps += rlharness.run(algo=algo, alpha=alpha, **keys).steps_taken.sum()
    rate = steps / (time.perf_counter() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    work = f"Figure 6.3 at the book's size (peak {peak:.1f} GB), against long runs, all cores"
    yield row(work, millions(rate), millions(bare), rate / bare, 0.6)


def _only_step(env, actions):
    env.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def against_peers():
    """On the book's cliff, with 30 seeds on one worker against the peer's one."""
    yield HEADER
    learners = {
        "mushroom": [
            "q_learning",
            "sarsa",
            "expected_sarsa",
            "double_q",
            "sarsa_lambda",
            "q_lambda",
            "speedy",
        ],
        "rlberry": ["q_learning", "sarsa"],
    }
    for peer, algos in learners.items():
        for algo in algos:
            theirs, late_episodes = contender(peer, f"contenders/{peer}_cliff.py", algo)
            chosen = SpeedyQ(momentum=0.1) if algo == "speedy" else algo
            ours, result = our_rate(
                algo=chosen, env="cliff_book", gamma=0.99, steps=100_000, workers=1
            )
            finished = result.episodes_finished
            # A random walk finishes about 2 episodes in the last 10,000 steps.
            require_learned(
                min(late_episodes, np.median(finished[:, -1] - finished[:, -101])) > 100,
                f"{peer}'s or our {algo}",
            )
            yield row(
                f"`{algo}` against {peer}", millions(ours), millions(theirs), ours / theirs, 100
            )
