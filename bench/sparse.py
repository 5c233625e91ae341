"""sparse.py FOLDER: fits LightGBM on the sparse rows that sparse.mjs wrote."""
import json
import sys
import time

import lightgbm
import numpy as np
from scipy.sparse import csr_matrix
from sklearn.metrics import log_loss

indptr, indices, data, y = (
    np.fromfile(f"{sys.argv[1]}/{name}", kind)
    for name, kind in [("indptr", "i4"), ("indices", "i4"), ("data", "f4"), ("y", "f4")]
)
x = csr_matrix((data, indices, indptr), (len(y), int(sys.argv[2])))
end = len(y) * 4 // 5
train = x[:end]
start = time.perf_counter()
model = lightgbm.LGBMClassifier(verbose=-1).fit(train, y[:end])
fitted = time.perf_counter()
model.predict_proba(train)
print(json.dumps({
    "peer": "LightGBM",
    "fitSeconds": fitted - start,
    "predictSeconds": time.perf_counter() - fitted,
    "loss": log_loss(y[end:], model.predict_proba(x[end:])),
}))
