"""PyTorch and JAX as peers. Each line of JSON on stdin gets one on stdout."""
import functools, json, sys, time

import numpy as np, torch


@functools.lru_cache(1)
def load(path):
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    x = table[:, :-1]
    return (x - x.mean(0)) / x.std(0), table[:, -1].copy()


def second_run(work):
    work()
    began = time.perf_counter()
    value = work()
    return {"seconds": time.perf_counter() - began, "value": float(value)}


def gradient(job):
    x, y = map(torch.from_numpy, load(job["file"]))

    def work():
        theta = (torch.arange(x.shape[1] + 1, dtype=x.dtype).sin() / 10).requires_grad_()
        torch.nn.functional.binary_cross_entropy_with_logits(x @ theta[1:] + theta[0], y).backward()
        return theta.grad.norm()

    return {"name": "PyTorch", **second_run(work)}


for line in sys.stdin:
    job = json.loads(line)
    print(json.dumps(globals()[job["do"]](job)), flush=True)
