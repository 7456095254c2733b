"""The expected total reward of Markov chains, many side by side in one sparse matrix."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rlharness.arrays import Array
from rlharness.envs.graph import reachable

LONGEST_WAIT = 1e10  # an end expected later than this is beyond floating point: call it never


def solve_linear(moves: sparse.csr_array, rewards: Array) -> Array:
    """v = rewards + moves v"""
    from scipy.sparse.linalg import splu

    identity = sparse.eye_array(moves.shape[0], format="csr")
    try:
        factors = splu(sparse.csr_array(identity - moves).T, relax=1, panel_size=4)
    except RuntimeError:  # singular: the chance of ending is below rounding error
        factors = splu(sparse.csr_array((1 + 1e-13) * identity - moves).T)
    return np.asarray(factors.solve(rewards, trans="T"))


@dataclass(frozen=True)
class Chains:
    """Each node is a state that one of the policies can reach from the start."""

    moves: sparse.csr_array
    ends: Array  # whether an episode can end on leaving the node
    start: Array
    owner: Array  # which chain the node belongs to
    count: int

    def any(self, marked: Array) -> Array:
        return np.bincount(self.owner[marked], minlength=self.count) > 0

    def may_loop(self) -> Array:
        return self.any(~reachable(self.moves.T, self.ends))

    def total(self, rewards: Array, gamma: float, horizon: int) -> tuple[Array, Array]:
        """Each chain's value from the start, and whether that had to be cut off at `horizon`."""
        if gamma < 1:
            v, endless = solve_linear(gamma * self.moves, rewards), np.zeros(self.count, bool)
        else:
            v, endless = self._undiscounted(rewards, horizon)
        return np.bincount(self.owner, self.start * v, self.count), endless

    def _undiscounted(self, rewards: Array, horizon: int) -> tuple[Array, Array]:
        # Passing beyond all reward, into a loop that pays nothing, is as good as ending.
        earning = reachable(self.moves.T, rewards != 0)
        leaves = self.ends | (self.moves @ ~earning > 0)
        endless = self.any(earning & ~reachable(self.moves.T, leaves))

        v = np.zeros(len(rewards))
        if (nodes := np.flatnonzero(earning & ~endless[self.owner])).size:
            sides = np.stack([rewards[nodes], np.ones(nodes.size)], axis=1)
            v[nodes], wait = solve_linear(self.moves[nodes][:, nodes], sides).T
            endless |= self.any(nodes[~((wait > 0) & (wait < LONGEST_WAIT))])
        if (nodes := np.flatnonzero(endless[self.owner])).size:
            v[nodes] = _within(self.moves[nodes][:, nodes], rewards[nodes], horizon)
        return v, endless


def _within(moves: sparse.csr_array, rewards: Array, steps: int) -> Array:
    """The sum of movesᵗ rewards for t below `steps`."""
    if steps == 0:
        return np.zeros(len(rewards))
    # Taking steps two at a time halves their number, and pays while the matrix stays sparse.
    squaring_cost = np.diff(moves.indptr)[moves.indices].sum()
    if steps > 1 and squaring_cost < min(steps * (moves.nnz + 2000) // 8, 20_000_000):
        v = _within(moves @ moves, rewards + moves @ rewards, steps // 2)
        return rewards + moves @ v if steps % 2 else v
    v = rewards
    for _ in range(steps - 1):
        v = rewards + moves @ v
    return v
