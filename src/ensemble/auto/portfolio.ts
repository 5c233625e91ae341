// The members that an automatic ensemble tries. Their order came from greedy selection among them, on
// out-of-fold predictions for the training rows of twelve real tables, with the cheapest good booster first.
import { clamp } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget, targetWidth } from '../../data/targets.js';
import {
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
} from '../bagging/forests.js';
import {
  GradientBoostingClassifier,
  GradientBoostingRegressor,
} from '../gradient-boosting/index.js';
import { LogisticRegression, Ridge } from '../linear/index.js';
import type { OwnEstimator } from '../registry.js';
import type { AutoOptions, Effort, Resolved } from './options.js';

/** Each kind's classifier and regressor. */
const KINDS = {
  boosting: [GradientBoostingClassifier, GradientBoostingRegressor],
  'extra trees': [ExtraTreesClassifier, ExtraTreesRegressor],
  'random forest': [RandomForestClassifier, RandomForestRegressor],
  linear: [LogisticRegression, Ridge],
};

interface Settings {
  readonly maxLeaves?: number;
  readonly maxFeatures?: number;
  readonly minSamplesLeaf?: number;
  readonly l2?: number;
  readonly learningRate?: number;
  readonly subsample?: number;
  readonly randomCuts?: boolean;
}

const MEMBERS: readonly (readonly [keyof typeof KINDS, Settings])[] = [
  ['boosting', { maxLeaves: 16, maxFeatures: 0.5, l2: 2, minSamplesLeaf: 20 }],
  ['boosting', { maxLeaves: 16, maxFeatures: 0.5, l2: 5, minSamplesLeaf: 5, randomCuts: true }],
  ['extra trees', { maxFeatures: 0.5, minSamplesLeaf: 2 }],
  ['boosting', { maxLeaves: 4, maxFeatures: 0.5, l2: 5, minSamplesLeaf: 10, learningRate: 0.1 }],
  ['linear', { l2: 5 }],
  ['boosting', { maxLeaves: 8, maxFeatures: 0.25, l2: 10, minSamplesLeaf: 10 }],
  ['boosting', { maxLeaves: 48, maxFeatures: 0.6, l2: 2, minSamplesLeaf: 3, randomCuts: true }],
  [
    'boosting',
    { maxLeaves: 6, maxFeatures: 1, l2: 3, minSamplesLeaf: 5, randomCuts: true, learningRate: 0.1 },
  ],
  ['boosting', { maxLeaves: 64, maxFeatures: 0.35, l2: 1, minSamplesLeaf: 3, subsample: 0.6 }],
  ['boosting', { maxLeaves: 31, maxFeatures: 0.2, l2: 10, minSamplesLeaf: 5 }],
  ['random forest', { maxFeatures: 0.3, minSamplesLeaf: 3 }],
];
/** With many rows, sampling and statistics of categories cost more accuracy than they save. */
const PLAIN = {
  maxLeaves: 31,
  maxFeatures: 1,
  subsample: 1,
  l2: 1,
  minSamplesLeaf: 10,
  learningRate: 0.04,
  derive: 'none',
};
/** It joins in second place from this `load` on. */
const LOAD_FOR_PLAIN = 0.4;
const BOOSTER = { learningRate: 0.06, subsample: 0.8 };

/** `pace` multiplies the learning rates, and divides the rounds. `trees` is for each fold of a forest. */
const EFFORTS: Record<Effort, { members: number; pace: number; trees: number }> = {
  quick: { members: 3, pace: 1.7, trees: 25 },
  normal: { members: 7, pace: 1, trees: 25 },
  best: { members: MEMBERS.length, pace: 0.5, trees: 50 },
};
const ROUNDS = 1500;
const PATIENCE = 30;
/** Past so many rows × trees of a round, boosters learn faster, and past 16 times that there are fewer members. */
const USUAL_WORK = 25_000;
const MAX_PACE = 2.5;
/** A forest's leaves grow with the rows, so that a tree keeps to about this many. */
const FOREST_LEAVES = 4000;

export interface Candidate {
  readonly name: string;
  readonly options: Readonly<Record<string, unknown>>;
  readonly estimator: OwnEstimator;
}

export function portfolio(
  data: Dataset<AnyTarget>,
  { effort, seed }: Resolved<AutoOptions>,
): Candidate[] {
  const { rows, target } = data;
  const classifies = isClassTarget(target);
  const width = targetWidth(target);
  const load = (rows * (classifies && width === 2 ? 1 : width)) / USUAL_WORK;
  const { members, trees, pace: usualPace } = EFFORTS[effort];
  const pace = usualPace * clamp(Math.sqrt(load), 1, MAX_PACE);

  const fitted = (kind: keyof typeof KINDS, settings: Settings): Record<string, unknown> => {
    const { minSamplesLeaf = 1, learningRate = BOOSTER.learningRate } = settings;
    if (kind === 'linear') return { ...settings };
    if (kind !== 'boosting') {
      const least = Math.max(minSamplesLeaf, Math.round(rows / FOREST_LEAVES));
      return {
        ...settings,
        nEstimators: trees,
        minSamplesLeaf: least,
        ...(classifies && { voting: 'soft' }),
      };
    }
    return {
      ...BOOSTER,
      ...settings,
      minSamplesLeaf: clamp(Math.floor(rows / 25), 1, minSamplesLeaf),
      learningRate: Number(Math.min(pace * learningRate, 0.3).toPrecision(2)),
      nEstimators: Math.round(ROUNDS / pace),
      earlyStoppingRounds: Math.round(PATIENCE / Math.sqrt(pace)),
    };
  };
  // A stream keeps only bins, which a linear model cannot use.
  const chosen = MEMBERS.slice(0, load > 16 ? Math.ceil(members / 2) : members);
  if (load >= LOAD_FOR_PLAIN) chosen.splice(1, 0, ['boosting', PLAIN]);
  const usable = chosen.filter(([kind]) => kind !== 'linear' || !data.isStreamed);
  return usable.map(([kind, settings], index) => {
    const { maxLeaves, randomCuts } = settings;
    const options = fitted(kind, settings);
    return {
      name: [
        kind,
        maxLeaves && `${maxLeaves} leaves`,
        randomCuts && 'random cuts',
        settings === PLAIN && 'plain',
      ]
        .filter(Boolean)
        .join(', '),
      options,
      estimator: Reflect.construct(KINDS[kind][classifies ? 0 : 1], [
        { ...options, seed: (seed + index) % 2 ** 32 },
      ]),
    };
  });
}
