// Trains an algorithm with statistics of the categories beside its features. They come from that fit's
// own training rows, so a fold or a member learns nothing of the rows that will score it.
import { checkpoint } from '../../core/pause.js';
import type { Dataset } from '../../data/dataset.js';
import type { AnyTarget } from '../../data/targets.js';
import type { Tree } from '../../tree/tree.js';
import type { Extras } from '../algorithm.js';
import { withMoreFeatures } from '../continuing.js';
import type { Trained } from '../fitted.js';
import type { EstimatorConfig } from '../registry.js';
import type { FitSession } from '../session.js';
import { splitValidation } from '../split-validation.js';
import { extendDataset } from './extend-dataset.js';
import { type Lookup, LookupPredictor, lookUp } from './lookup-predictor.js';
import {
  findRare,
  hasManyRare,
  MANY_RARE,
  MIN_ROWS,
  overflowsBins,
  routeAsMissing,
} from './rare-categories.js';
import { countStatistic, type Levels, type Statistic, TargetStatistics } from './statistics.js';

/** Under `derive: 'auto'`, a feature gets statistics from this many categories on. Splits serve fewer well. */
const MIN_DERIVED_CATEGORIES = 10;

/** What a fit does about its categories. */
interface Policy {
  readonly derives: boolean;
  readonly growsTrees: boolean;
  readonly hidesRare: boolean;
  readonly maxBins: number;
}

/** Undefined for an ensemble of other estimators, each of which has a policy of its own. */
function policyOf(estimator: EstimatorConfig, { options }: FitSession): Policy | undefined {
  const { algorithm } = estimator;
  const tree = algorithm.ownTree?.(estimator.options);
  if (algorithm.members && !tree) return undefined;
  return {
    derives: options.derive === 'auto' || tree?.derive === 'auto',
    growsTrees: !algorithm.readsValues,
    hidesRare: Boolean(algorithm.resumes) && !algorithm.members,
    maxBins: Math.min(options.maxBins, tree?.maxBins ?? Infinity),
  };
}

/** The features whose sizes alone do not rule out statistics. No other needs a pass over its rows. */
function candidatesOf({ encoder, rows }: Dataset<AnyTarget>, policy: Policy): number[] {
  return encoder.features.flatMap(({ categories: { length } = [] }, feature) => {
    const mayBeRare = length >= MANY_RARE.categories && length * MIN_ROWS >= MANY_RARE.share * rows;
    const isCandidate =
      (policy.derives && length >= MIN_DERIVED_CATEGORIES) ||
      (policy.growsTrees && length > policy.maxBins) ||
      (policy.hidesRare && mayBeRare);
    return isCandidate ? [feature] : [];
  });
}

function levelsOf(data: Dataset<AnyTarget>, feature: number): Levels {
  const { name, categories: { length } = [] } = data.encoder.features[feature];
  const codes = data.codesOf(feature);
  const counts = new Int32Array(length + 1);
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] < 0) codes[row] = length;
    counts[codes[row]]++;
  }
  return { feature, name, codes, counts };
}

const isTreated = (levels: Levels, { growsTrees, hidesRare, maxBins }: Policy): boolean =>
  (growsTrees && overflowsBins(levels, maxBins)) || (hidesRare && hasManyRare(levels));

const applyLookup = (lookup: Lookup, data: Dataset<AnyTarget>): Float32Array =>
  Float32Array.from(data.codesOf(lookup.feature), (code) => lookUp(lookup, code));

const areEqual = (a: Lookup, b: Lookup): boolean =>
  a.name === b.name &&
  a.values.length === b.values.length &&
  a.values.every((value, at) => value === b.values[at]);

/**
 * Puts the lookups of `initModel` first. On the rows that made one, its column is again that of other
 * rows, so that a resumed fit equals an unbroken one.
 */
function afterEarlier(
  earlier: readonly Lookup[],
  found: Statistic[],
  data: Dataset<AnyTarget>,
): Statistic[] {
  const kept = earlier.map(
    (lookup) =>
      found.find((each) => areEqual(each.lookup, lookup)) ?? {
        lookup,
        column: applyLookup(lookup, data),
      },
  );
  return [...kept, ...found.filter((each) => !kept.includes(each))];
}

export async function trainWithLookups(
  estimator: EstimatorConfig,
  all: Dataset<AnyTarget>,
  session: FitSession,
  extras: Extras<AnyTarget>,
): Promise<Trained> {
  const { algorithm, options } = estimator;
  const { init } = extras;
  const earlier = init?.predictor instanceof LookupPredictor ? init.predictor : undefined;
  const policy = policyOf(estimator, session);
  const candidates = policy ? candidatesOf(all, policy) : [];
  if (candidates.length > 0 || earlier) await all.download(session.signal);
  const features = candidates.filter(
    (feature) => policy && (policy.derives || isTreated(levelsOf(all, feature), policy)),
  );
  if (!policy || (features.length === 0 && !earlier))
    return algorithm.train(all, options, session, extras);

  const heldOut = extras.validation ? 0 : (algorithm.heldOutShare?.(options) ?? 0);
  const [data, held] =
    heldOut > 0 ? splitValidation(all, heldOut, options.seed) : [all, extras.validation];
  await held?.download(session.signal);
  const earlierTrees: readonly Tree[] = init?.predictor.trees ?? [];
  const targets = new TargetStatistics(data, options.seed);
  const found: Statistic[] = [];
  const rare = new Map<number, Uint8Array>();
  for (const feature of features) {
    await checkpoint(session.signal);
    const levels = levelsOf(data, feature);
    found.push(...targets.of(levels));
    if (policy.derives) found.push(countStatistic(levels));
    if (policy.hidesRare && isTreated(levels, policy))
      rare.set(feature, findRare(levels, policy.maxBins, earlierTrees));
  }
  const statistics = afterEarlier(earlier?.lookups ?? [], found, data);
  const lookups = statistics.map(({ lookup }) => lookup);
  const columns = statistics.map(({ column }) => column);
  const extended = await extendDataset(data, { lookups, columns, rare }, earlierTrees, session);
  const heldColumns = held ? lookups.map((lookup) => applyLookup(lookup, held)) : [];
  const validation =
    held && (await extendDataset(held, { lookups, columns: heldColumns, rare }, [], session));

  let routed = earlierTrees.length;
  const wrap = (trained: Trained): Trained => {
    const { predictor } = trained;
    for (const [feature, isRare] of rare)
      routeAsMissing(predictor.trees.slice(routed), feature, isRare);
    routed = Math.max(routed, predictor.trees.length);
    return lookups.length > 0
      ? { ...trained, predictor: new LookupPredictor(lookups, predictor) }
      : trained;
  };
  session.progress.wrapSoFar = wrap;
  const inner = init && {
    ...init,
    predictor: withMoreFeatures(estimator, earlier?.inner ?? init.predictor, extended),
  };
  return wrap(await algorithm.train(extended, options, session, { validation, init: inner }));
}
