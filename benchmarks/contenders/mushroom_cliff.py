"""MushroomRL on the book's cliff. Prints steps a second, then episodes in the last 10,000 steps."""

import sys
import time

import numpy as np
from mushroom_rl.algorithms import value
from mushroom_rl.core import Core, Environment, MDPInfo
from mushroom_rl.policy import EpsGreedy
from mushroom_rl.utils.parameters import ExponentialParameter, Parameter
from mushroom_rl.utils.spaces import Discrete

STEPS = 100_000
LEARNERS = {
    "q_learning": (value.QLearning,),
    "sarsa": (value.SARSA,),
    "expected_sarsa": (value.ExpectedSARSA,),
    "double_q": (value.DoubleQLearning,),
    "sarsa_lambda": (value.SARSALambda, 0.9),
    "q_lambda": (value.QLambda, 0.9),
    "speedy": (value.SpeedyQLearning,),
}


class Cliff(Environment):
    """Written directly, which is quicker than its FiniteMDP or its Gym adapter."""

    def __init__(self):
        super().__init__(MDPInfo(Discrete(48), Discrete(4), 0.99, 10_000))
        self.steps = self.late_episodes = 0

    def reset(self, state=None):
        self.row, self.column = 3, 0
        return np.array([36])

    def step(self, action):
        down, right = ((-1, 0), (1, 0), (0, -1), (0, 1))[action[0]]
        self.row, self.column = (
            min(max(self.row + down, 0), 3),
            min(max(self.column + right, 0), 11),
        )
        self.steps += 1
        if self.row == 3 and 0 < self.column < 11:
            return self.reset(), -100.0, False, {}
        state = self.row * 12 + self.column
        self.late_episodes += state == 47 and self.steps > STEPS - 10_000
        return np.array([state]), -1.0, state == 47, {}


np.random.seed(0)
cliff, (learner, *rest) = Cliff(), LEARNERS[sys.argv[1]]
# Speedy Q-learning's full momentum is stable only with the paper's α of 1/N.
alpha = (
    ExponentialParameter(1.0, size=cliff.info.size) if sys.argv[1] == "speedy" else Parameter(0.1)
)
core = Core(learner(cliff.info, EpsGreedy(Parameter(0.1)), alpha, *rest), cliff)
began = time.perf_counter()
core.learn(n_steps=STEPS, n_steps_per_fit=1, quiet=True)
print(STEPS / (time.perf_counter() - began), cliff.late_episodes)
