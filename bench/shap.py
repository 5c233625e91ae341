"""XGBoost's side of bench/shap.mjs: `fit` or `explain`, then a job as JSON."""
import json
import pathlib
import sys
import time

import numpy
import xgboost

step, job = sys.argv[1], json.loads(sys.argv[2])
folder = pathlib.Path(job["folder"])
x = numpy.fromfile(folder / "x.f32", numpy.float32).reshape(-1, job["features"])

if step == "fit":
    params = {
        "objective": {0: "reg:squarederror", 2: "binary:logistic"}.get(job["classes"], "multi:softprob"),
        "num_class": job["classes"] if job["classes"] > 2 else 0,
        "eta": 0.1,
        "grow_policy": "lossguide",
        "max_depth": 0,
        "max_leaves": job["leaves"],
    }
    data = xgboost.DMatrix(x, numpy.fromfile(folder / "y.f32", numpy.float32))
    xgboost.train(params, data, job["trees"]).save_model(folder / "model.ubj")
else:
    model = xgboost.Booster({"nthread": job["threads"]}, model_file=folder / "model.ubj")
    model.predict(xgboost.DMatrix(x[: job["warmRows"]]), pred_contribs=True)
    data = xgboost.DMatrix(x[: job["explained"]])
    start = time.perf_counter()
    values = model.predict(data, pred_contribs=True)
    seconds = time.perf_counter() - start
    values.astype(numpy.float32).tofile(folder / "shap.f32")
    print(json.dumps({"seconds": seconds, "version": xgboost.__version__}))
