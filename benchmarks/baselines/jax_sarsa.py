"""Sarsa in the design of jax_vmap.py, whose tables, hash and measurement it uses."""

import jax_vmap
from jax_vmap import LATE, NEXT, REWARD, STEPS, jax, jnp, mix


def choose(row, bits):
    noise = mix(bits) >> jnp.arange(0, 32, 8, dtype=jnp.uint32) & 255
    greedy = jnp.argmax(jnp.where(row == row.max(), noise + 1, 0))
    return jnp.where(bits >> 8 < int(0.1 * 2**24), (bits & 3).astype(jnp.int32), greedy)


def step(carry, t):
    q, s, a, key, total, episodes = carry
    bits = mix(key + t * jnp.uint32(0x9E3779B9))
    landing = NEXT[s, a]
    done, late = landing > 36, t >= STEPS - LATE
    # One choice serves as a′ or as the next episode's first action.
    s2 = jnp.where(done, (bits >> 2 & 3).astype(jnp.int32) * 12, landing)
    row = q[s2]
    a2 = choose(row, bits)
    q = q.at[s, a].add(0.1 * (REWARD[landing] + jnp.where(done, 0, 0.9 * row[a2]) - q[s, a]))
    return (q, s2, a2, key, total + late * REWARD[landing], episodes + (late & done)), None


def learn(seed):
    zero = jnp.int32(0)
    start = (jnp.zeros((48, 4)), jnp.int32(36), zero, mix(seed + 1), jnp.float32(0), zero)
    (*_, total, episodes), _ = jax.lax.scan(step, start, jnp.arange(STEPS, dtype=jnp.uint32))
    return total, episodes


if __name__ == "__main__":
    jax_vmap.learn = learn
    rate, late_return = max(jax_vmap.measure(batch) for batch in (32, 128, 512))
    print(f"{rate:.0f} {late_return:.2f}")
