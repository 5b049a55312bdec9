"""Runs scipy.optimize.minimize for main.go, which evaluates the functions.

Each request is a line: method, tight, has_gradient, then x0. This side asks with
lines "f x..." and "g x...", and ends with "success x..." or "failure x...".
"""
import sys
import warnings

import numpy as np
from scipy.optimize import approx_fprime, minimize

TIGHT = {
    "BFGS": dict(gtol=1e-12),
    "L-BFGS-B": dict(gtol=1e-12, ftol=1e-15, maxfun=10**6),
    "Nelder-Mead": dict(xatol=1e-10, fatol=1e-14, adaptive=True),
    "SLSQP": dict(ftol=1e-20),
    "trust-exact": dict(gtol=1e-12),
}


def say(word, x):
    print(word, *map(repr, map(float, x)), flush=True)


def ask(word, x):
    say(word, x)
    return np.array(sys.stdin.readline().split(), dtype=float)


def solve(method, tight, has_gradient, x0):
    best = [np.inf, x0]

    def f(x):
        value = ask("f", x)[0]
        if value < best[0]:
            best[:] = value, x.copy()
        return value

    def g(x):
        return ask("g", x) if has_gradient else approx_fprime(x, f)

    def h(x):
        jacobian = approx_fprime(x, g, (1e-7 if has_gradient else 1e-4) * np.where(x, abs(x), 1))
        return (jacobian + jacobian.T) / 2

    jac = g if has_gradient or method == "trust-exact" else "3-point"
    options = dict(maxiter=10_000, **(TIGHT[method] if tight else {}))
    try:
        result = minimize(f, x0, method=method, jac=jac, hess=h, options=options)
    except (ValueError, ArithmeticError, UnboundLocalError, np.linalg.LinAlgError):
        return "failure", best[1]
    return "success" if result.success else "failure", result.x


warnings.simplefilter("ignore")
for request in sys.stdin:
    method, tight, has_gradient, *x0 = request.split()
    say(*solve(method, tight == "true", has_gradient == "true", np.array(x0, dtype=float)))
