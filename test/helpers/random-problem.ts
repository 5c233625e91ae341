// Seeded tables and estimators for property tests.
import * as library from '../../src/index.js';
import { randomOf, range, total } from './data.js';

const COLUMNS = {
  normal: ({ normal }) => normal(),
  skewed: ({ normal }) => Math.exp(4 * normal()),
  steps: ({ below }) => below(6) - 2,
  sparse: ({ uniform, normal }) => (uniform() < 0.8 ? 0 : normal()),
  timestamp: ({ below }) => 1.7e12 + 1000 * below(500),
  word: ({ below }) => `w${below(1 + below(40))}`,
  flag: ({ uniform }) => uniform() < 0.3,
  constant: () => 3,
};

/** A score between −1 and 1 for any cell. */
function effectOf(cell) {
  if (typeof cell === 'string') return Math.sin(Number(cell.slice(1)));
  return cell > 1e12 ? Math.sin(cell / 1e5) : Math.tanh(Number(cell ?? 0.5));
}

function randomTable(random, rows) {
  const { below, uniform, normal } = random;
  const kinds = Object.keys(COLUMNS);
  const columns = range(2 + below(6)).map((index) => ({
    kind: index === 0 ? 'normal' : kinds[below(kinds.length)],
    missing: uniform() < 0.4 ? 0.3 * uniform() : 0,
  }));
  const x = range(rows).map(() =>
    Object.fromEntries(
      columns.map(({ kind, missing }, index) => [
        `${kind}${index}`,
        uniform() < missing ? null : COLUMNS[kind](random),
      ]),
    ),
  );
  return { x, signal: x.map((row) => total(Object.values(row).map(effectOf)) + 0.2 * normal()) };
}

function optionsOf(family, kind, random) {
  const pick = (...choices) => choices[random.below(choices.length)];
  const member = (name) => new library[name + kind](optionsOf(name, kind, random));
  const linear = () => new library[kind === 'Classifier' ? 'LogisticRegression' : 'Ridge']();
  const tree = {
    maxDepth: pick(2, 3, 5),
    minSamplesLeaf: pick(1, 5),
    maxFeatures: pick('all', 0.7),
  };
  const voting = kind === 'Classifier' && { voting: pick('hard', 'soft') };
  const forest = () => ({ ...tree, ...voting, nEstimators: pick(1, 3), maxSamples: pick(1, 0.6) });
  const own = {
    DecisionTree: () => ({ ...tree, maxLeaves: pick(Infinity, 6) }),
    RandomForest: forest,
    ExtraTrees: forest,
    AdaBoost: () => ({ nEstimators: pick(1, 4), learningRate: pick(1, 0.4) }),
    GradientBoosting: () => ({
      ...tree,
      nEstimators: pick(1, 3),
      learningRate: pick(0.1, 0.5),
      maxLeaves: pick(2, 9),
      l1: pick(0, 0.5),
      l2: pick(0.1, 3),
      subsample: pick(1, 0.7),
      step: pick('newton', 'newton', 'lineSearch'),
      ...(kind === 'Regressor' && { loss: pick('squaredError', 'absoluteError', 'huber') }),
    }),
    Bagging: () => ({
      ...voting,
      nEstimators: 2,
      maxFeaturesPerEstimator: pick('all', 0.6),
      estimator: member(pick('DecisionTree', 'GradientBoosting')),
    }),
    Voting: () => ({
      ...voting,
      estimators: [member('ExtraTrees'), member('GradientBoosting'), linear()],
    }),
    Stacking: () => ({
      cv: 2,
      passthrough: pick(false, true),
      estimators: [member('RandomForest')],
      finalEstimator: pick(undefined, member('GradientBoosting')),
    }),
  }[family]();
  return { ...own, seed: random.below(1000), maxBins: pick(7, 32, 255) };
}

export const TREE_FAMILIES = ['GradientBoosting', 'RandomForest', 'AdaBoost', 'DecisionTree'];
const FAMILIES = [...TREE_FAMILIES, 'ExtraTrees', 'Bagging', 'Voting', 'Stacking'];

/** Seeds take the families in turn, and then the other kind. `held` are rows to predict. */
export function randomProblem(seed, families = FAMILIES, rows = undefined) {
  const random = randomOf(`problem ${seed}`);
  const { below, uniform } = random;
  const family = families[seed % families.length];
  const kind = (seed + Math.floor(seed / families.length)) % 2 ? 'Classifier' : 'Regressor';
  const count = rows ?? 40 + below(300);
  const table = randomTable(random, 2 * count);
  const signal = table.signal.slice(0, count);
  const sorted = signal.toSorted((a, b) => a - b);
  const classes = 2 + below(3);
  const y =
    kind === 'Regressor'
      ? signal
      : signal.map((value) => `c${Math.floor((classes * sorted.indexOf(value)) / count)}`);
  const sampleWeight = uniform() < 0.5 ? undefined : y.map(() => below(4));
  const template = new library[family + kind](optionsOf(family, kind, random));
  return {
    random,
    x: table.x.slice(0, count),
    y,
    held: table.x.slice(count),
    train: (x, overrides) => template.clone(overrides).fit(x, y, { sampleWeight }),
  };
}
