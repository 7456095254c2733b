import numpy as np

from rlharness.learners.learner import Learner, Step


class DoubleQ(Learner):
    """Double Q-learning (section 6.7): A's target is r + γ B(s′, argmax A(s′, ·)).

    A coin decides which table plays A. The learner acts on, and reports, their mean.
    """

    def setup(self) -> None:
        self.tables = np.stack([self.q, self.q])

    def update(self, step: Step) -> None:
        coin = self.rng.below(2)
        a, b = self.tables[coin], self.tables[coin ^ 1]
        pair = step.state, step.action

        future = (
            0.0 if step.terminated else b[step.next_state, self.best_action(a[step.next_state])]
        )
        a[pair] += self.step_size(*pair) * (step.reward + self.gamma * future - a[pair])
        self.q[pair] = (a[pair] + b[pair]) / 2
