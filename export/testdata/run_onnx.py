"""Runs each NAME.onnx in a folder on the cells in NAME.json, and prints the answers as JSON."""

import json
import pathlib
import sys

import numpy as np
import onnxruntime

TYPES = {"tensor(double)": np.float64, "tensor(int64)": np.int64, "tensor(string)": object}
ROWS = 60

answers = {}
for path in pathlib.Path(sys.argv[1]).glob("*.onnx"):
    session = onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
    cells = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    feed = {}
    for spec in session.get_inputs():
        values = np.array(cells[spec.name], dtype=object).astype(TYPES[spec.type])
        feed[spec.name] = values.reshape(ROWS, -1) if len(spec.shape) == 2 else values
    keys = [spec.name for spec in session.get_outputs()]
    keys[0] = "label" if "classes" in session.get_modelmeta().custom_metadata_map else "value"
    columns = [output.tolist() for output in session.run(None, feed)]
    answers[path.stem] = [dict(zip(keys, row)) for row in zip(*columns)]
json.dump(answers, sys.stdout)
