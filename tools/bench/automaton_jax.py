"""Prints JAX's seconds for a round of cdo-scripts/grow-emblem.cdo: the gradient of 40 steps of 4 images."""

import statistics
import time
from typing import Any

import jax  # type: ignore
import jax.numpy as jnp  # type: ignore

SIZE, IMAGES, STEPS = 32, 4, 40


def living(cells: Any) -> Any:
    return jax.lax.reduce_window(cells[..., 3:4], -jnp.inf, jax.lax.max, (1, 3, 3, 1), (1, 1, 1, 1), "SAME") > 0.1


def perceive(cells: Any) -> Any:
    """By slices, which XLA runs faster than a depthwise convolution."""
    wide = jnp.pad(cells, ((0, 0), (1, 1), (1, 1), (0, 0)))
    across, down = wide[:, :, 2:] - wide[:, :, :-2], wide[:, 2:] - wide[:, :-2]
    return jnp.concatenate([cells, (across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]) / 8,
                            (down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]) / 8], -1)


def loss(weights: Any, cells: Any, key: Any) -> Any:
    def step(cells: Any, key: Any) -> Any:
        change = jax.nn.relu(perceive(cells) @ weights[0] + weights[1]) @ weights[2]
        moved = cells + change * (jax.random.uniform(key, (IMAGES, SIZE, SIZE, 1)) < 0.5)
        return moved * (living(cells) & living(moved)), None

    return jnp.mean((jax.lax.scan(step, cells, jax.random.split(key, STEPS))[0][..., :4] - 0.5) ** 2)


def main() -> None:
    key = jax.random.key(1)
    weights = 0.1 * jax.random.normal(key, (48, 128)), jnp.zeros(128), 0.001 * jax.random.normal(key, (128, 16))
    cells = jax.random.uniform(key, (IMAGES, SIZE, SIZE, 16))
    gradient = jax.jit(jax.grad(loss))
    seconds = []
    for _ in range(21):
        start = time.perf_counter()
        jax.block_until_ready(gradient(weights, cells, key))
        seconds.append(time.perf_counter() - start)
    print(f"{statistics.median(seconds):.3f}")


if __name__ == "__main__":
    main()
