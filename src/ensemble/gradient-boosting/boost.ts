// Trains a gradient-boosted model (Friedman, 2001): sets up the loss, resumes from `initModel`,
// collects the rounds that round.ts grows, and stops early on the validation score.

import { EnsembleError, rethrowFrom } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { BinnedTable } from '../../data/binned-table.js';
import { binPositions } from '../../data/bins.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, taskOf } from '../../data/targets.js';
import type { Engine } from '../../engine/engine.js';
import { type AdditiveModel, countCategories } from '../../format/forest.js';
import { toHostLoss } from '../../loss/custom.js';
import type { LossEntry, LossSetup } from '../../loss/entry.js';
import { withUnitHessian } from '../../loss/loss.js';
import { LOSSES } from '../../loss/registry.js';
import { scorerFor } from '../../metrics/scorers.js';
import type { TrainingTask } from '../../tree/contract.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Extras } from '../algorithm.js';
import { warnNothingToAdd } from '../continuing.js';
import type { Trained } from '../fitted.js';
import type { FitSession } from '../session.js';
import { splitValidation } from '../split-validation.js';
import { setUpCustomLoss } from './custom-loss.js';
import { baselineBeside, offsetsOf, startingScores } from './offset.js';
import { type BoostOptions, heldOutShare, usesLineSearch } from './options.js';
import { boostingPolicy, drawRounds } from './policy.js';
import { replayScores } from './resume.js';
import { boostRounds, hostDrivesRounds } from './round.js';
import { Validator } from './validation.js';

/** Checks the targets, holds out rows if early stopping needs them, and sets up the loss on the rest. */
async function prepareLoss(
  all: Dataset<AnyTarget>,
  options: BoostOptions,
  validation?: Dataset<AnyTarget>,
): Promise<{ data: Dataset<AnyTarget>; held?: Dataset<AnyTarget>; setup: LossSetup }> {
  // The ranker is the only booster without a `loss` option.
  const { loss = 'lambdaRank', earlyStoppingRounds, seed } = options;
  if (loss === 'custom') {
    throw new EnsembleError(
      'INVALID_OPTION',
      'The loss was your own, whose code is not saved. To fit again, pass it to clone.',
    );
  }
  const splitRows = (): [Dataset<AnyTarget>, Dataset<AnyTarget>?] =>
    validation || !earlyStoppingRounds
      ? [all, validation]
      : splitValidation(all, heldOutShare(options), seed);
  if (typeof loss !== 'string') {
    const [data, held] = splitRows();
    return { data, held, setup: await setUpCustomLoss(loss, data) };
  }
  const entry: LossEntry<AnyTarget> = LOSSES[loss];
  // All outputs share the step size γ and the L1 penalty α, so with either they need one scale.
  const scaling = usesLineSearch(options) || options.l1 ? 'shared' : 'own';
  const lossOptions = { ...options, scaling } as const;
  entry.checkDomain?.(all, lossOptions);
  try {
    if (validation) entry.checkDomain?.(validation, lossOptions);
  } catch (error) {
    rethrowFrom('validation')(error);
  }
  const [data, held] = splitRows();
  return { data, held, setup: entry.setUp(data, lossOptions) };
}

function checkCanContinue(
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
  if (rounds === nEstimators) warnNothingToAdd(rounds);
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
  const { nEstimators, earlyStoppingRounds: patience, metric } = options;
  const { data, held, setup } = await prepareLoss(all, options, extras.validation);
  const { link } = setup;
  const objective = usesLineSearch(options)
    ? { ...setup.objective, loss: withUnitHessian(setup.objective.loss) }
    : setup.objective;
  const { features } = data.encoder;
  const groups = objective.scales.length;
  const policy = boostingPolicy(options, data, objective);
  const validator =
    held &&
    new Validator(held, metric ? scorerFor(taskOf(data.target), metric, options) : setup.scorer);

  const init =
    extras.init?.predictor instanceof AdditivePredictor ? extras.init.predictor : undefined;
  if (init) checkCanContinue(init.model, link, options);
  const offsets = offsetsOf(data.target, groups);
  // The library cannot know what baseline suits a user's loss, and a ranker needs none.
  const refits = offsets && typeof options.loss === 'string';
  const baseline =
    init?.model.baseline ??
    (refits ? baselineBeside(offsets, data, objective.baseline, link) : objective.baseline);
  const scores =
    init || offsets ? startingScores(objective, baseline, data.rows, offsets) : undefined;
  if (init && scores) await replayScores(init, data, objective, scores, session);
  // Each round has `groups` trees and one step size, so `stepSizes.length` counts the rounds done.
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
    baseline,
    link,
  });
  const trained = (rounds: number): Trained => ({
    predictor: new AdditivePredictor(firstRounds(rounds)),
    summary: stepSizes.some((size) => size !== 1) ? { stepSizes: stepSizes.slice(0, rounds) } : {},
  });

  let { host } = setup;
  const createTask = (table: BinnedTable, { runsOnBackend }: Engine): TrainingTask => {
    // The simd engine can evaluate only a loss that has a WebAssembly kernel.
    if (!objective.loss.kernel && !runsOnBackend) host = toHostLoss(objective, data.weights);
    const learningRate = hostDrivesRounds(objective.loss, options, host) ? 1 : options.learningRate;
    const { weights } = data;
    const randomCuts = options.randomCuts ? binPositions(table.features) : undefined;
    return {
      table,
      objective,
      scores,
      weights,
      leafWidth: 1,
      policy: { ...policy, learningRate, randomCuts },
    };
  };
  const shouldStopEarly = (): boolean =>
    Boolean(validator && patience && stepSizes.length - validator.bestRound >= patience);
  await session.engine.withTrainer(data, groups, createTask, async (trainer, task) => {
    // The rounds of `initModel` are validated too, so that early stopping knows their best.
    for (let round = 1; round <= stepSizes.length; round++)
      await validator?.advance(firstRounds(round), session);
    if (shouldStopEarly()) return;
    const booster = { trainer, task, host, options, signal: session.signal };
    const draws = drawRounds(options, features.length, groups, stepSizes.length);
    for await (const { trees: grown, stepSize, totals } of boostRounds(booster, draws)) {
      trees.push(...grown);
      const round = stepSizes.push(stepSize);
      checkFinite(sum(totals), round);
      const train = setup.trainingScore(totals.map((total) => total / data.rows));
      const validation = await validator?.advance(firstRounds(round), session);
      await session.progress.report(round, nEstimators, {
        train,
        validation,
        soFar: () => trained(round),
      });
      // Leaving the loop discards any rounds that the engine has grown ahead.
      if (shouldStopEarly() || performance.now() > (session.options.deadline ?? Infinity)) return;
    }
  });
  return trained(validator && patience ? validator.bestRound : stepSizes.length);
}
