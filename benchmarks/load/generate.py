"""Write the files that compare.py reads: python generate.py DIRECTORY."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

ROWS = 1_000_000


def correlated(rng, rows, columns):
    """Gaussian columns with correlation 0.9^|i-j|."""
    x = rng.standard_normal((columns, rows))
    for j in range(1, columns):
        x[j] = 0.9 * x[j - 1] + np.sqrt(1 - 0.9**2) * x[j]
    return x


def logistic(rng, rows, columns):
    """Columns scaled by 0.1 to 1000 and shifted, and a target with scores of deviation 2."""
    x = correlated(rng, rows, columns)
    score = rng.standard_normal(columns) @ x
    y = rng.random(rows) < 1 / (1 + np.exp(-2 * score / score.std()))
    scale = 10 ** rng.uniform(-1, 3, (columns, 1))
    x = (x + rng.standard_normal((columns, 1))) * scale
    return pl.DataFrame({f"x{j}": column for j, column in enumerate(x)} | {"y": y.astype(int)})


def mixed(rng, rows):
    """Numbers with gaps, a date, categories (some in quotes, some over two lines), an identifier and prose."""

    def pick(levels):
        return pl.Series(levels).gather(rng.integers(len(levels), size=rows))

    words = ["".join(rng.choice(list("abcdefghijklmnop"), rng.integers(3, 9))) for _ in range(500)]
    age = pl.Series(rng.integers(18, 90, rows)).scatter(np.flatnonzero(rng.random(rows) < 0.05), None)
    return pl.DataFrame({
        "customer": pl.Series(rng.permutation(rows)).cast(pl.String).str.zfill(8) + "-C",
        "day": pl.Series(rng.integers(15_000, 20_000, rows)).cast(pl.Date),
        "age": age,
        "income": rng.lognormal(10, 1, rows).round(2),
        "score": rng.standard_normal(rows).round(4),
        "visits": rng.poisson(3, rows),
        "sex": pick(["female", "male"]),
        "plan": pick(["Month-to-month", "One year", "Two year", 'The "family" plan']),
        "city": pick([f"{word.title()}, {word[:2].upper()}" for word in words]),
        "product": pick([f"SKU-{i:05}" for i in range(10_000)]),
        "address": pick(["none"] * 99 + ["1 High Street\nOld Town"]),
        "comment": pick(words) + " " + pick(words) + ", " + pick(words) + " " + pick(words),
        "y": pick(["no", "yes"]),
    })


def main(directory):
    directory.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(1)
    logistic(rng, ROWS, 50).write_csv(directory / "tall.csv", float_precision=4)
    logistic(rng, ROWS // 4, 50).write_csv(directory / "precise.csv")
    logistic(rng, 2000, 10_000).write_csv(directory / "wide.csv", float_precision=4)
    mixed(rng, 2 * ROWS).write_csv(directory / "mixed.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
