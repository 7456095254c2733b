"""Q-learning in the design of jax_vmap.py, on a table whose outcomes are equally likely.

python jax_tables.py table.json
"""

import json
import sys
from pathlib import Path

import jax_vmap
from jax_vmap import jax, jnp, mix, np

PROBLEM = json.loads(Path(sys.argv[1]).read_text())
STEPS, GAMMA, LIMIT = PROBLEM["steps"], PROBLEM["gamma"], PROBLEM["limit"]
WAYS = max(len(outcomes) for state in PROBLEM["P"] for outcomes in state)
TABLE = np.array([[outcomes * (WAYS // len(outcomes)) for outcomes in s] for s in PROBLEM["P"]])
STATES, ACTIONS = TABLE.shape[:2]
NEXT, REWARD, DONE = (
    jnp.array(TABLE[..., i + 1], t) for i, t in enumerate(("int32", "float32", bool))
)
STARTS = jnp.array(PROBLEM["starts"], jnp.int32)
WIDTH = 32 // ACTIONS  # bits of noise for each action


def below(bits, count):
    return ((bits & 0xFFFF) * count >> 16).astype(jnp.int32)


def step(carry, t):
    q, s, age, key, total, episodes = carry
    bits = mix(key + t * jnp.uint32(0x9E3779B9))
    more = mix(bits)
    noise = more >> jnp.arange(0, WIDTH * ACTIONS, WIDTH, dtype=jnp.uint32) & (2**WIDTH - 1)
    row = q[s]
    greedy = jnp.argmax(jnp.where(row == row.max(), noise + 1, 0))
    a = jnp.where(bits >> 16 < int(0.1 * 2**16), below(more, ACTIONS), greedy)
    outcome = (s, a, below(bits, WAYS) if WAYS > 1 else 0)
    s2, reward, terminated = NEXT[outcome], REWARD[outcome], DONE[outcome]
    q = q.at[s, a].add(0.1 * (reward + jnp.where(terminated, 0, GAMMA * q[s2].max()) - row[a]))
    done, late = terminated | (age + 1 == LIMIT), t >= STEPS - STEPS // 20
    s = jnp.where(done, STARTS[below(bits, len(STARTS))], s2)
    return (
        q,
        s,
        jnp.where(done, 0, age + 1),
        key,
        total + late * reward,
        episodes + (late & done),
    ), None


def learn(seed):
    zero = jnp.int32(0)
    start = (jnp.zeros((STATES, ACTIONS)), STARTS[0], zero, mix(seed + 1), jnp.float32(0), zero)
    (*_, total, episodes), _ = jax.lax.scan(step, start, jnp.arange(STEPS, dtype=jnp.uint32))
    return total, episodes


if __name__ == "__main__":
    jax_vmap.learn, jax_vmap.STEPS = learn, STEPS
    rate, late_return = max(jax_vmap.measure(batch) for batch in (8, 16, 32, 64, 128, 512))
    print(f"{rate:.0f} {late_return:.2f}")
