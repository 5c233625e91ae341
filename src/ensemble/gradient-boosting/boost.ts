import { EnsembleError, rethrowFrom } from '../../core/errors.js';
import { clamp, sum } from '../../core/math.js';
import type { BinnedTable } from '../../data/bins.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, taskOf } from '../../data/targets.js';
import { typicalWeight } from '../../data/weights.js';
import type { Engine } from '../../engine/engine.js';
import { type AdditiveModel, countCategories } from '../../format/forest.js';
import { throughTensors } from '../../loss/custom.js';
import { givenObjective } from '../../loss/given.js';
import { type Objective, withUnitHessian } from '../../loss/loss.js';
import { scorerFor } from '../../metrics/scorers.js';
import type { SplitRules, TrainingTask } from '../../tree/contract.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Extras, Trained } from '../algorithm.js';
import type { FitSession } from '../session.js';
import { checkDomain, setUpLoss } from './losses.js';
import { engineMeter, hostMeter } from './meter.js';
import { readMonotone } from './monotone.js';
import { type BoostOptions, heldOutShare, searchesLine } from './options.js';
import { replayScores } from './resume.js';
import { boostOnce } from './round.js';
import { createSampler } from './sampling.js';
import { splitOff, Validator } from './validation.js';

/** Pulls rare categories to the middle of the order, so that they are not split off by chance. */
const CATEGORY_SMOOTHING = 10;

function splitRules(
  { l1, l2, minSamplesLeaf }: BoostOptions,
  data: Dataset<unknown>,
  { loss, gradientUnits }: Objective,
): SplitRules {
  return {
    l1: l1 / (gradientUnits?.[0] ?? 1),
    l2,
    minSamplesLeaf: minSamplesLeaf ?? clamp(Math.floor(data.rows / 20), 1, 20),
    minHessian: loss.minHessian * typicalWeight(data.weights),
    categorySmoothing: CATEGORY_SMOOTHING,
  };
}

/** The rows to train on, and any to validate on. */
function divide(
  data: Dataset<AnyTarget>,
  options: BoostOptions,
  validation?: Dataset<AnyTarget>,
): [Dataset<AnyTarget>, Dataset<AnyTarget>?] {
  checkDomain(data, options);
  try {
    if (validation) checkDomain(validation, options);
  } catch (error) {
    rethrowFrom('validation')(error);
  }
  if (validation || !options.earlyStoppingRounds) return [data, validation];
  const [train, held] = splitOff(data, heldOutShare(options), options.seed);
  return [train, held];
}

function checkContinues(
  { link, linkScale, forest }: AdditiveModel,
  wanted: AdditiveModel['link'],
  { nEstimators }: BoostOptions,
): void {
  const rounds = forest.trees.length / forest.groups;
  if (linkScale || forest.leafWidth > 1) {
    const what = linkScale ? 'scales its sum before the link' : 'has several outputs in a leaf';
    const message = `Option initModel is an imported model that ${what}, which cannot be continued.`;
    throw new EnsembleError('INVALID_OPTION', message);
  }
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

function checkFinite(train: number, round: number): void {
  if (Number.isFinite(train)) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    `The loss or one of its derivatives is ${train} after round ${round}. Check the loss, or lower learningRate.`,
  );
}

export async function boost(
  all: Dataset<AnyTarget>,
  options: BoostOptions,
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
  const monotone = readMonotone(options.monotoneConstraints, data);
  const setup = await setUpLoss(data, options);
  const { link } = setup;
  const objective = searchesLine(options)
    ? { ...setup.objective, loss: withUnitHessian(setup.objective.loss) }
    : setup.objective;
  const { features } = data.encoder;
  const groups = objective.scales.length;
  const drawsFor = createSampler(options, features, groups);
  const validator =
    held && new Validator(held, metric ? scorerFor(taskOf(data.target), metric) : setup.scorer);

  const init =
    extras.init?.predictor instanceof AdditivePredictor ? extras.init.predictor : undefined;
  if (init) checkContinues(init.model, link, options);
  const scores = init && (await replayScores(init, data, objective, session));
  const trees = [...(init?.trees ?? [])];
  const stepSizes = Array.from(
    { length: trees.length / groups },
    (_, round) => extras.init?.summary?.stepSizes?.[round] ?? 1,
  );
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
    summary: stepSizes.some((size) => size !== 1) ? { stepSizes: stepSizes.slice(0, rounds) } : {},
  });

  const rules = splitRules(options, data, objective);
  let { host } = setup;
  const describe = (table: BinnedTable, { runsTensorLosses }: Engine): TrainingTask => {
    if (!objective.loss.kernel && !runsTensorLosses) host = throughTensors(objective, data.weights);
    return {
      table,
      objective: host ? givenObjective(objective, data.rows) : objective,
      scores,
      weights: data.weights,
      leafWidth: 1,
      rules,
      maxLeaves,
      monotone,
    };
  };
  const size = { columns: groups, leaves: Math.min(maxLeaves, 2 ** maxDepth), isOnlyTrainer: true };
  await session.withTrainer(data, size, describe, async (trainer, task) => {
    const meter = host ? hostMeter(trainer, host, data.weights) : engineMeter(trainer);
    const booster = { trainer, task, meter, options, signal: session.signal };
    // The rounds of `initModel` are validated too, so that early stopping knows their best.
    for (let round = 1; round <= stepSizes.length; round++)
      await validator?.advance(firstRounds(round), session);
    for (let round = stepSizes.length + 1; round <= nEstimators; round++) {
      // Checked first, since `initModel` may have been saved in the round that ran out of patience.
      if (validator && patience && round - 1 - validator.bestRound >= patience) break;
      const grown = await boostOnce(booster, drawsFor(round));
      trees.push(...grown.trees);
      stepSizes.push(grown.stepSize);
      const { totals } = await meter.measureLoss();
      checkFinite(sum(totals), round);
      const train = setup.report(totals.map((total) => total / data.rows));
      const validation = await validator?.advance(firstRounds(round), session);
      await session.report(round, nEstimators, { train, validation, soFar: () => trained(round) });
    }
  });
  return trained(validator && patience ? validator.bestRound : nEstimators);
}
