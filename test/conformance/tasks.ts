import { rowStride } from '../../src/data/bins.js';
import { binaryLogLoss, softmaxLogLoss } from '../../src/loss/log-loss.js';
import { squaredError } from '../../src/loss/squared-error.js';
import { tweedie } from '../../src/loss/tweedie.js';
import { randomOf, range, total } from '../helpers/data.js';

const LOSSES = {
  squaredError,
  binaryLogLoss,
  softmaxLogLoss,
  poisson: tweedie(1),
  tweedie: tweedie(1.3),
  gamma: tweedie(2),
};

export const number = (bins, missing = 0) => ({ bins, missing, categorical: false });
export const category = (bins, missing = 0) => ({ bins, missing, categorical: true });
export const MIXED = [
  number(24, 0.2),
  category(7, 0.1),
  number(2),
  number(40),
  category(3),
  number(1, 0.5),
];

/** A training task on random bins, whose targets depend on every feature. */
export function randomTask({
  seed = 0,
  rows = 1500,
  features = MIXED,
  loss = 'squaredError',
  columns = 1,
  ...rest
}) {
  const { uniform, below, normal } = randomOf(seed);
  const stride = rowStride(features.length);
  const bins = new Uint8Array(rows * stride);
  const effects = range(columns).map(() =>
    features.map((feature) => range(feature.bins + 1).map(normal)),
  );
  const signals = range(rows).map((row) => {
    const own = features.map((feature) =>
      uniform() < feature.missing ? 0 : 1 + below(feature.bins),
    );
    bins.set(own, row * stride);
    return effects.map(
      (byFeature) => total(own.map((bin, feature) => byFeature[feature][bin])) + normal(),
    );
  });
  const targets = {
    squaredError: () =>
      range(columns).flatMap((k) => signals.map((signal) => signal[k] + (rest.offset ?? 0))),
    poisson: () => signals.map(([signal]) => Math.floor(Math.exp(signal / 3))),
    tweedie: () => signals.map(([signal]) => Math.max(signal, 0)),
    gamma: () => signals.map(([signal]) => Math.exp(signal / 3)),
    binaryLogLoss: () => signals.map(([signal]) => Number(signal > 0)),
    softmaxLogLoss: () => signals.map((signal) => signal.indexOf(Math.max(...signal))),
  }[loss]();
  return {
    table: {
      rows,
      stride,
      bins,
      features: features.map(({ bins, categorical }) => ({
        categorical,
        edges: Float64Array.from(range(bins - 1)),
      })),
    },
    objective: {
      loss: LOSSES[loss],
      targets: Float32Array.from(targets),
      initialScores: range(columns).map((k) => 0.25 * k - 0.125),
    },
    weights: rest.weighted
      ? Float32Array.from(range(rows), () => (uniform() < 0.2 ? 0 : 2.5 * uniform()))
      : undefined,
    leafWidth: rest.leafWidth ?? 1,
    policy: {
      rules: { l2: 0, minSamplesLeaf: 1, minHessian: 0, categorySmoothing: 0, ...rest.rules },
      maxLeaves: rest.maxLeaves ?? 7,
      maxDepth: Infinity,
      minGain: new Float64Array(columns / (rest.leafWidth ?? 1)),
      featuresPerNode: features.length,
      retryFeatures: false,
      randomTies: false,
      monotone: rest.monotone,
      learningRate: 0.3,
      maxStep: Infinity,
      ...rest.policy,
    },
  };
}

/** A round in which every tree may use every feature. */
export const drawOf = (task, round = 0) => ({
  trees: range(task.policy.minGain.length).map((tree) => ({
    seed: 1000 * round + tree,
    features: Int32Array.from(task.table.features.keys()),
  })),
});
