"""One peer's times on a set that real.mjs wrote: real.py FOLDER NAME PEER"""
import json
import os
import sys
import time
from pathlib import Path

import numpy as np

folder, name, peer = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
spec = json.loads((folder / f"{name}.json").read_text())
y = np.fromfile(folder / f"{name}.y.f32", np.float32)
kind = "Classifier" if spec["classify"] else "Regressor"
if spec["classify"]:
    y = y.astype(int)
x = np.fromfile(folder / f"{name}.x.f32", np.float32).reshape(len(y), -1)
rows, threads = len(y) * 4 // 5, len(os.sched_getaffinity(0))
if peer == "lightgbm":
    import lightgbm
    model = getattr(lightgbm, f"LGBM{kind}")(n_jobs=threads, verbose=-1)
    extra = {"categorical_feature": spec["categorical"]}
else:
    import xgboost
    types = ["c" if at in spec["categorical"] else "q" for at in range(x.shape[1])]
    model = getattr(xgboost, f"XGB{kind}")(
        n_estimators=100, learning_rate=0.1, grow_policy="lossguide", max_leaves=31, max_depth=0,
        max_bin=255, n_jobs=threads, feature_types=types, enable_categorical=True)
    extra = {}
predict = model.predict_proba if spec["classify"] else model.predict
start = time.perf_counter()
model.fit(x[:rows], y[:rows], **extra)
fitted = time.perf_counter()
predict(x[:rows])
predicted = time.perf_counter()
held = predict(x[rows:])
if spec["classify"]:
    loss = -np.log(np.maximum(held[np.arange(len(held)), y[rows:]], 1e-15)).mean()
else:
    loss = np.sqrt(np.mean((held - y[rows:]) ** 2))
print(json.dumps(dict(peer=peer, fitSeconds=fitted - start, predictSeconds=predicted - fitted,
                      loss=float(loss))))
