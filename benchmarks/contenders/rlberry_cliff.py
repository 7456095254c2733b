"""rlberry-scool on the book's cliff. Prints steps a second, then episodes in 10,000 more steps."""

import sys
import time

from rlberry.envs import gym_make
from rlberry_scool.agents import QLAgent, SARSAAgent

STEPS = 100_000

env = gym_make("CliffWalking-v0")
learner = {"q_learning": QLAgent, "sarsa": SARSAAgent}[sys.argv[1]]
agent = learner(
    env, gamma=0.99, alpha=0.1, exploration_type="epsilon", exploration_rate=0.1, seeder=0
)
agent.set_writer(None)  # logging every step would be most of its time
began = time.perf_counter()
agent.fit(budget=STEPS)
rate = STEPS / (time.perf_counter() - began)

episodes, state = 0, env.reset()[0]
for _ in range(10_000):
    state, _, terminated, _, _ = env.step(agent.get_action(state))
    if terminated:
        episodes, state = episodes + 1, env.reset()[0]
print(rate, episodes)
