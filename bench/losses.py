"""LightGBM's test predictions. Reads a job as JSON on standard input, and prints them as JSON."""
import json
import sys

import lightgbm
import pandas

job = json.load(sys.stdin)
frame = pandas.DataFrame(job["train"]["x"] + job["test"]["x"])
frame = frame.astype({name: "category" for name in job["categorical"]})
rows, group = len(job["train"]["y"]), job["train"].get("group")
sizes = group and pandas.Series(group).value_counts(sort=False).to_numpy()
data = lightgbm.Dataset(frame[:rows], job["train"]["y"], group=sizes)
model = lightgbm.train({**job["params"], "verbose": -1}, data, 100)
print(json.dumps(model.predict(frame[rows:]).tolist()))
