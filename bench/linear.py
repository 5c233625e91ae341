"""linear.py FILE MODEL: fits scikit-learn's linear model on a shared set, with its encoding."""
import json
import sys
import time

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

x = pd.read_csv(sys.argv[1])
y, is_train = x.pop("target").astype("category").cat.codes, x.pop("split") == "train"
is_ridge = sys.argv[2] == "Ridge"
columns = make_column_transformer(
    (StandardScaler(), make_column_selector(dtype_include="number")),
    remainder=OneHotEncoder(handle_unknown="ignore"),
)
model = make_pipeline(columns, Ridge() if is_ridge else LogisticRegression(max_iter=1000))
predict = model.predict if is_ridge else model.predict_proba
train = x[is_train]
start = time.perf_counter()
model.fit(train, y[is_train])
fitted = time.perf_counter()
predict(train)
print(json.dumps({
    "peer": "scikit-learn",
    "fitSeconds": fitted - start,
    "predictSeconds": time.perf_counter() - fitted,
    "loss": (root_mean_squared_error if is_ridge else log_loss)(y[~is_train], predict(x[~is_train])),
}))
