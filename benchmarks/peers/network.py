"""Times the network 50-64-64-1 on 102,400 rows in JAX and PyTorch.

Prints one line for each name given, or for all: the name, then its best time in seconds.
The Go side is `go test ./train -run '^$' -bench Network`.
"""

import sys
import time

import numpy as np

ROWS, BATCH, WIDTHS, STEP, L2 = 102_400, 256, [50, 64, 64, 1], 1e-3, 1 / 102_400

rng = np.random.default_rng(0)
X = rng.standard_normal((ROWS, WIDTHS[0]))
Y = np.sin(X) @ (1 / np.arange(1, WIDTHS[0] + 1))
START = [(rng.standard_normal((m, n)) / np.sqrt(m), np.zeros(n)) for m, n in zip(WIDTHS, WIDTHS[1:])]


def jax_risk():
    import jax

    jax.config.update("jax_enable_x64", True)

    def risk(layers, x, y):
        for w, b in layers[:-1]:
            x = jax.nn.relu(x @ w + b)
        w, b = layers[-1]
        return (((x @ w + b)[:, 0] - y) ** 2).mean() / 2 + L2 / 2 * sum((w**2).sum() for w, _ in layers)

    return jax, risk, jax.device_put((START, X, Y))


def jax_gradient():
    jax, risk, args = jax_risk()
    gradient = jax.jit(jax.value_and_grad(risk))
    return lambda: jax.block_until_ready(gradient(*args))


def jax_epoch():
    jax, risk, (layers, x, y) = jax_risk()
    each = jax.tree.map

    @jax.jit
    def epoch(state, x, y, batches):
        def update(state, rows):
            layers, m, v, t = state
            grad, t = jax.grad(risk)(layers, x[rows], y[rows]), t + 1
            m = each(lambda m, g: 0.9 * m + 0.1 * g, m, grad)
            v = each(lambda v, g: 0.999 * v + 0.001 * g * g, v, grad)
            step = STEP * (1 - 0.999**t) ** 0.5 / (1 - 0.9**t)
            return (each(lambda w, m, v: w - step * m / (jax.numpy.sqrt(v) + 1e-8), layers, m, v), m, v, t), None

        return jax.lax.scan(update, state, batches)[0]

    zeros = each(jax.numpy.zeros_like, layers)
    state = (layers, zeros, zeros, np.float64(0))

    def run():
        nonlocal state
        state = jax.block_until_ready(epoch(state, x, y, rng.permutation(ROWS).reshape(-1, BATCH)))

    return run


def torch_epoch():
    import torch

    x, y = torch.tensor(X, dtype=torch.float32), torch.tensor(Y, dtype=torch.float32)
    layers = [torch.nn.Linear(m, n) for m, n in zip(WIDTHS, WIDTHS[1:])]
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    adam = torch.optim.Adam(network.parameters(), lr=STEP, weight_decay=L2, fused=True)

    def run():
        order = torch.randperm(ROWS)
        for xs, ys in zip(x[order].split(BATCH), y[order].split(BATCH)):
            adam.zero_grad()
            torch.nn.functional.mse_loss(network(xs)[:, 0], ys).backward()
            adam.step()

    return run


def best_seconds(run, repeats=5):
    run()  # compiles, and warms the caches
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    return min(times)


WORK = {"jax-epoch": jax_epoch, "torch-epoch": torch_epoch, "jax-gradient": jax_gradient}

if __name__ == "__main__":
    for name in sys.argv[1:] or WORK:
        print(name, f"{best_seconds(WORK[name]()):.4f}", flush=True)
