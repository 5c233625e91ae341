"""decisions.py FILE: scikit-learn's isolation forest, and LightGBM with init_score, on what decisions.mjs wrote."""
import json
import sys
import time

import lightgbm
import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import mean_poisson_deviance, roc_auc_score

with open(sys.argv[1]) as file:
    data = {name: np.array(values) for name, values in json.load(file).items()}
start = time.perf_counter()
IsolationForest(random_state=0).fit(data["rows"]).score_samples(data["rows"])
seconds = time.perf_counter() - start
aucs = [
    roc_auc_score(data["isOdd"], -IsolationForest(random_state=seed).fit(data["rows"]).score_samples(data["rows"]))
    for seed in range(5)
]
half = len(data["y"]) // 2
x, y, offset = data["x"], data["y"], data["offset"]
model = lightgbm.LGBMRegressor(objective="poisson", verbose=-1).fit(x[:half], y[:half], init_score=offset[:half])
deviance = mean_poisson_deviance(y[half:], model.predict(x[half:]) * np.exp(offset[half:]))
print(json.dumps({"seconds": seconds, "auc": np.mean(aucs), "deviance": deviance}))
