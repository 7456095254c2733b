"""Value iteration by two libraries. Prints each one's seconds and its value of the first state.

Each gets the table in the form that it takes, made beforehand.
"""

import json
import sys
import time
from pathlib import Path

import mdptoolbox.mdp
import numpy as np
from bettermdptools.algorithms.planner import Planner
from scipy import sparse

table, gamma = json.loads(Path(sys.argv[1]).read_text()), float(sys.argv[2])
states, actions = len(table), len(table[0])
by_key = {s: dict(enumerate(table[s])) for s in range(states)}
moves = [sparse.lil_matrix((states + 1, states + 1)) for _ in range(actions)]  # one more, absorbing
rewards = np.zeros((states + 1, actions))
for action in range(actions):
    moves[action][states, states] = 1
    for state in range(states):
        for p, next_state, reward, terminated in table[state][action]:
            moves[action][state, states if terminated else next_state] += p
            rewards[state, action] += p * reward
moves = [matrix.tocsr() for matrix in moves]


def better():
    return Planner(by_key).value_iteration_vectorized(gamma, 5000, 1e-10, np.float64)[0][0]


def toolbox():
    solver = mdptoolbox.mdp.ValueIteration(moves, rewards, gamma, epsilon=1e-9)
    solver.run()
    return solver.V[0]


for solve, repeats in ((better, 5), (toolbox, 1)):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        value = solve()
        times.append(time.perf_counter() - began)
    print(min(times), value, end=" ")
