"""The baseline for whole-command timings: the Hydra + MLflow script a careful researcher writes.

Q-learning in plain NumPy on the 4x12 cliff, one MLflow run a job, batched metric writes,
the final Q-tables and one policy image. It takes Hydra overrides and -m:

    python plain_harness.py seeds=30
    python plain_harness.py -m alpha=0.1,0.5 epsilon=0.05,0.1 seeds=30
"""

import random
import time
from pathlib import Path

import hydra
import mlflow
import numpy as np
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from matplotlib.figure import Figure
from mlflow.entities import Metric

MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]
DEFAULTS = {"alpha": 0.1, "gamma": 0.9, "epsilon": 0.1, "episodes": 1500, "seed": 0, "seeds": 1}
ConfigStore.instance().store(name="plain", node=DEFAULTS)


def learn(seed, alpha, gamma, epsilon, episodes):
    rng = random.Random(seed)
    q = np.zeros((4, 12, 4))
    returns = np.zeros(episodes)
    for episode in range(episodes):
        y, x = rng.randrange(4), 0
        while y < 3 or x == 0:
            action = rng.randrange(4) if rng.random() < epsilon else int(q[y, x].argmax())
            y2 = min(max(y + MOVES[action][0], 0), 3)
            x2 = min(max(x + MOVES[action][1], 0), 11)
            reward = -100 if y2 == 3 and 0 < x2 < 11 else -1
            q[y, x, action] += alpha * (reward + gamma * q[y2, x2].max() - q[y, x, action])
            returns[episode] += reward
            y, x = y2, x2
    return q, returns


def draw(q, path):
    figure = Figure(figsize=(9, 3))
    axes = figure.subplots()
    axes.imshow(q.max(axis=2))
    for (y, x), action in np.ndenumerate(q.argmax(axis=2)):
        axes.text(x, y, "↑↓←→"[action], ha="center", va="center")
    figure.savefig(path)


@hydra.main(config_name="plain", version_base="1.3")
def main(cfg):
    folder = Path(HydraConfig.get().runtime.output_dir)
    seeds = range(cfg.seed, cfg.seed + cfg.seeds)
    tables, returns = zip(
        *(learn(s, cfg.alpha, cfg.gamma, cfg.epsilon, cfg.episodes) for s in seeds)
    )
    np.save(folder / "q.npy", np.stack(tables))
    draw(tables[0], folder / "policy.png")

    mlflow.set_tracking_uri("sqlite:///plain.db")
    mlflow.set_experiment("plain")
    with mlflow.start_run() as run:
        mlflow.log_params(dict(cfg))
        now = int(time.time() * 1000)
        curve = [Metric("return", float(g), now, i) for i, g in enumerate(np.mean(returns, axis=0))]
        mlflow.MlflowClient().log_batch(run.info.run_id, metrics=curve)
        mlflow.log_artifact(str(folder / "q.npy"))
        mlflow.log_artifact(str(folder / "policy.png"))


if __name__ == "__main__":
    main()
