/**
 * The estimators that came after format version 1. None takes the options or targets of the suites that run every
 * estimator, so auto.test.ts, decisions.test.ts and monitoring.test.ts fit, save and predict with them.
 */
export const TESTED_APART = [
  'AutoClassifier',
  'AutoRegressor',
  'CalibratedClassifier',
  'ConformalClassifier',
  'ConformalRegressor',
  'IsolationForest',
  'ThresholdClassifier',
];
