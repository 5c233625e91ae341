/** For each of our options, the names that scikit-learn, XGBoost and LightGBM give it. */
const OTHER_NAMES: Record<string, string> = {
  nEstimators: 'max_iter num_iterations num_boost_round num_round num_trees n_trees iterations',
  learningRate: 'eta shrinkage_rate',
  maxLeaves: 'num_leaves max_leaf_nodes',
  maxDepth: 'depth',
  minSamplesLeaf: 'min_child_samples min_data_in_leaf min_child_weight',
  l2: 'alpha penalty reg_lambda lambda lambda_l2 l2_regularization l2_leaf_reg',
  l1: 'alpha reg_alpha lambda_l1',
  monotoneConstraints: 'monotonic_cst monotone_constraint',
  quantile: 'quantile_alpha',
  huberDelta: 'huber_slope delta',
  group: 'qid query group_id',
  minGain: 'gamma min_split_gain min_split_loss min_gain_to_split min_impurity_decrease',
  loss: 'objective criterion',
  seed: 'random_state random_seed',
  threads: 'n_jobs nthread num_threads thread_count',
  engine: 'device device_type tree_method backend',
  maxBins: 'max_bin',
  categoricalFeatures: 'categorical_feature cat_features enable_categorical',
  classWeight: 'scale_pos_weight is_unbalance class_weights',
  sampleWeight: 'weight weights sample_weights',
  estimator: 'base_estimator',
  oob: 'oob_score',
  maxFeatures: 'colsample_bynode feature_fraction_bynode',
  maxFeaturesPerEstimator: 'max_features colsample_bytree feature_fraction',
  maxSamples: 'subsample bagging_fraction',
  metric: 'scoring eval_metric',
  subsample: 'bagging_fraction',
  earlyStoppingRounds: 'early_stopping_round n_iter_no_change early_stopping',
  interactionConstraints: 'interaction_cst',
  tweediePower: 'tweedie_variance_power',
  validation: 'eval_set valid_sets evals',
  initModel: 'xgb_model warm_start',
  onProgress: 'callbacks verbose',
  iterations: 'num_iteration iteration_range ntree_limit',
  output: 'raw_score output_margin pred_leaf',
};

const normalise = (name: string): string => name.replaceAll('_', '').toLowerCase();

/** Returns a hint for an unknown option: its likely match in `known`, or else the whole list. */
export function suggestOption(name: string, known: readonly string[]): string {
  const match =
    known.find((ours) => normalise(ours) === normalise(name)) ??
    known.find((ours) =>
      OTHER_NAMES[ours]?.split(' ').some((other) => normalise(other) === normalise(name)),
    );
  return match ? `Did you mean ${match}?` : `Its options are ${known.join(', ')}.`;
}
