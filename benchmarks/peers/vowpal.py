"""Vowpal Wabbit on a logistic regression. Each line of JSON on stdin gets one on stdout.

It is given standardised features in its own format, untimed. Both sides' objectives are
recomputed here with NumPy.
"""
import functools, json, os, sys, tempfile, time, warnings

warnings.simplefilter("ignore")
import numpy as np, vowpalwabbit

BITS = 8  # a small table of weights is quickest, and numbered features do not collide in it
CONSTANT = 11650396 % 2**BITS  # where it keeps the intercept


@functools.cache
def load(path):
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    x, sign = table[:, :-1], 2 * table[:, -1] - 1
    mean, deviation = x.mean(0), x.std(0)
    x = (x - mean) / deviation
    if not os.path.exists(path + ".vw"):
        line = "%d | " + " ".join(f"{j}:%.4f" for j in range(x.shape[1]))
        np.savetxt(path + ".vw.partial", np.column_stack([sign, x]), fmt=line)
        os.rename(path + ".vw.partial", path + ".vw")
    return x, sign, mean, deviation


def fit(job, rows, inputs):
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--data", job["file"] + ".vw", "--loss_function", "logistic", "-b", BITS, "--quiet", "--readable_model", folder + "/model"]
        if job["do"] == "bfgs":  # whose penalty goes with the total loss, and not the mean
            flags += ["--bfgs", "--passes", 30, "--holdout_off", "--predict_only_model", "--cache_file", folder + "/cache", "--l2", job["l2"] * rows]
        began = time.perf_counter()
        vowpalwabbit.Workspace(arg_list=list(map(str, flags))).finish()
        seconds, weights = time.perf_counter() - began, np.zeros(2**BITS)
        for line in open(folder + "/model"):
            index, _, rest = line.partition(":")
            if index.isdigit():
                weights[int(index)] = float(rest.split()[0])
    return seconds, weights[:inputs], weights[CONSTANT]


answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # BFGS writes to stdout even when told to be quiet
for job in map(json.loads, sys.stdin):
    x, sign, mean, deviation = load(job["file"])
    objective = lambda w, bias: np.logaddexp(0, -sign * (x @ w + bias)).mean() + job["l2"] / 2 * w @ w
    seconds, *theirs = fit(job, *x.shape)
    layer = json.load(open(job["model"]))["layers"][0]
    ours = np.array([row["weights"][0] for row in layer["rows"]])
    name = {"online": "Vowpal Wabbit, one pass", "bfgs": "Vowpal Wabbit, --bfgs"}[job["do"]]
    answer = dict(name=name, seconds=seconds, value=objective(*theirs), ours=objective(ours * deviation, layer["bias"][0] + ours @ mean))
    print(json.dumps(answer), file=answers, flush=True)
