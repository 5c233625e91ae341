import { EnsembleError, rethrowFrom } from '../../core/errors.js';
import { clamp } from '../../core/math.js';
import type { BinnedTable } from '../../data/bins.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import { typicalWeight } from '../../data/weights.js';
import { type AdditiveModel, countCategories } from '../../format/forest.js';
import type { Objective } from '../../loss/loss.js';
import { scorerFor } from '../../metrics/scorers.js';
import type { SplitRules, TrainingTask } from '../../tree/contract.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Extras, Trained } from '../algorithm.js';
import type { FitSession } from '../session.js';
import { checkDomain, type LossOptions, setUpLoss } from './losses.js';
import type { GradientBoostingOptions, Resolved } from './options.js';
import { replayScores } from './resume.js';
import { newtonRound } from './round.js';
import { createSampler } from './sampling.js';
import { splitOff, Validator } from './validation.js';

/** Pulls rare categories to the middle of the order, so that they are not split off by chance. */
const CATEGORY_SMOOTHING = 10;

type Options = Resolved<GradientBoostingOptions> & LossOptions;

function splitRules(
  { l2, minSamplesLeaf }: Options,
  data: Dataset<unknown>,
  { loss }: Objective,
): SplitRules {
  return {
    l2,
    minSamplesLeaf: minSamplesLeaf ?? clamp(Math.floor(data.rows / 20), 1, 20),
    minHessian: loss.minHessian * typicalWeight(data.weights),
    categorySmoothing: CATEGORY_SMOOTHING,
  };
}

/** The rows to train on, and any to validate on. */
function divide(
  data: Dataset<AnyTarget>,
  options: Options,
  validation?: Dataset<AnyTarget>,
): [Dataset<AnyTarget>, Dataset<AnyTarget>?] {
  checkDomain(data, options);
  try {
    if (validation) checkDomain(validation, options);
  } catch (error) {
    rethrowFrom('validation')(error);
  }
  if (validation || !options.earlyStoppingRounds) return [data, validation];
  const [train, held] = splitOff(data, options.validationFraction ?? 0.1, options.seed);
  return [train, held];
}

function checkContinues(
  { link, forest }: AdditiveModel,
  wanted: AdditiveModel['link'],
  { nEstimators }: Options,
): void {
  const rounds = forest.trees.length / forest.groups;
  if (link !== wanted)
    throw new EnsembleError(
      'INVALID_OPTION',
      `Option initModel has the ${link} link, but this loss has the ${wanted} one.`,
    );
  if (rounds <= nEstimators) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    `Option nEstimators counts initModel's ${rounds} rounds too; received ${nEstimators}.`,
  );
}

export async function boost(
  all: Dataset<AnyTarget>,
  options: Options,
  session: FitSession,
  extras: Extras<AnyTarget>,
): Promise<Trained> {
  const {
    nEstimators,
    maxLeaves,
    maxDepth = Infinity,
    earlyStoppingRounds: patience,
    metric,
  } = options;
  const [data, held] = divide(all, options, extras.validation);
  const { objective, link, scorer } = setUpLoss(data, options);
  const { features } = data.encoder;
  const groups = objective.scales.length;
  const drawsFor = createSampler(options, features, groups);
  const validator =
    held && new Validator(held, metric ? scorerFor(isClassTarget(data.target), metric) : scorer);

  const init = extras.init instanceof AdditivePredictor ? extras.init : undefined;
  if (init) checkContinues(init.model, link, options);
  const scores = init && (await replayScores(init, data, objective, session));
  const trees = [...(init?.trees ?? [])];
  const firstRounds = (rounds: number): AdditiveModel => ({
    forest: {
      trees: trees.slice(0, rounds * groups),
      groups,
      leafWidth: 1,
      categoryCounts: countCategories(features),
    },
    baseline: init?.model.baseline ?? objective.baseline,
    link,
  });
  const trained = (rounds: number): Trained => ({
    predictor: new AdditivePredictor(firstRounds(rounds)),
  });

  const rules = splitRules(options, data, objective);
  const describe = (table: BinnedTable): TrainingTask => ({
    table,
    objective,
    scores,
    weights: data.weights,
    leafWidth: 1,
    rules,
    maxLeaves,
  });
  const size = { columns: groups, leaves: Math.min(maxLeaves, 2 ** maxDepth) };
  await session.withTrainer(data, size, describe, async (trainer, task) => {
    for (let round = 1; round <= nEstimators; round++) {
      // The rounds of `initModel` are only validated, so that early stopping knows their best.
      const isNew = trees.length < round * groups;
      if (isNew)
        trees.push(...(await newtonRound(trainer, task, options, drawsFor(round), session.signal)));
      const validation = await validator?.advance(firstRounds(round), session);
      if (!isNew) continue;
      await session.report(round, nEstimators, { validation, soFar: () => trained(round) });
      if (validator && patience && round - validator.bestRound >= patience) break;
    }
  });
  return trained(validator && patience ? validator.bestRound : nEstimators);
}
