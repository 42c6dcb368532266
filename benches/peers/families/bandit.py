"""Replaying a table of rewards, one round at a time."""

from typing import Any

import numpy as np

from harness import Data, Job, Quality, Row, Settings, recipe


@recipe
def clicks(rounds: int, arms: int, features: int = 0) -> Data:
    """Each arm is clicked with a chance of its own, which moves with any features."""
    random = np.random.default_rng(0)
    x = random.standard_normal((rounds, features))
    scores = np.linspace(-4, -1, arms) + x @ random.standard_normal((features, arms))
    rewards = random.random((rounds, arms)) < 1 / (1 + np.exp(-scores))
    return Data(rewards.astype(float), extra={"features": x} if features else {})


def mabwiser(data: Data, settings: Settings) -> Job:
    from mabwiser.mab import MAB, LearningPolicy

    policy = {
        # Its bound is mean + alpha sqrt(2 ln n / N).
        "ucb": LearningPolicy.UCB1(alpha=np.sqrt(0.75)),
        "thompson": LearningPolicy.ThompsonSampling(),
        "linucb": LearningPolicy.LinUCB(alpha=1.0),
    }[next(iter(settings))]
    rounds, arms = data.x.shape
    x: Any = data.extra.get("features")
    x = None if x is None else np.c_[x, np.ones(rounds)]

    def replay() -> list[float]:
        # It must be fitted before it chooses, so each arm is tried once.
        bandit, first = MAB(list(range(arms)), policy), list(range(arms))
        total = data.x[first, first].sum()
        bandit.fit(first, data.x[first, first], None if x is None else x[:arms])
        for at in range(arms, rounds):
            context = None if x is None else x[at : at + 1]
            arm = bandit.predict(context)
            bandit.partial_fit([arm], [data.x[at, arm]], context)
            total += data.x[at, arm]
        return [total]

    return Job(replay)


# One run's mean reward varies by about this much with the seed.
REWARD = Quality(
    "mean reward", lambda data, _, total: float(total[0]) / len(data.x), tolerance=0.01
)

ROWS = [
    Row(f"bandit-{name}", source, "replay", {name: settings}, REWARD, [mabwiser], predicts=False)
    for name, source, settings in [
        ("ucb", clicks(10_000, 10), {}),
        ("thompson", clicks(10_000, 10), {}),
        ("linucb", clicks(3_000, 10, features=8), {"n_features": 8, "alpha": 1.0}),
    ]
]
