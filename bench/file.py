"""From a CSV file to a saved model, with pandas and LightGBM: file.py DATA OUT"""
import os
import sys

import lightgbm
import pandas

frame = pandas.read_csv(sys.argv[1])
target = frame.pop("target")
model = lightgbm.LGBMClassifier(n_jobs=len(os.sched_getaffinity(0)), verbose=-1)
model.fit(frame, target).booster_.save_model(sys.argv[2])
