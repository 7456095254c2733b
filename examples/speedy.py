from rlharness import Learner, Step


class SpeedyQ(Learner):
    """Speedy Q-learning (Azar, Munos, Ghavamzadeh and Kappen, 2011), one pair at a time.

    It adds momentum: how far the target has moved since the previous table.
    """

    momentum: float  # 1 in the paper; 0 leaves Q-learning on the previous table

    def setup(self) -> None:
        self.previous = self.q.copy()

    def update(self, step: Step) -> None:
        s, a = step.state, step.action
        old = new = step.reward
        if not step.terminated:
            old += self.gamma * self.best_of(self.previous[step.next_state])
            new += self.gamma * self.best_value(step.next_state)
        alpha = self.step_size(s, a)
        self.previous[s, a] = self.q[s, a]
        self.q[s, a] += alpha * (old - self.q[s, a]) + self.momentum * (1 - alpha) * (new - old)
