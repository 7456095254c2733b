from rlharness.learners.learner import Learner, Step


class QLearning(Learner):
    """Q-learning (section 6.5): the target is r + γ max Q(s′, ·)."""

    def update(self, step: Step) -> None:
        future = 0.0 if step.terminated else self.best_value(step.next_state)
        self.learn(step.state, step.action, step.reward + self.gamma * future)
