import { EnsembleError, invalidData } from '../../core/errors.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget, targetWidth } from '../../data/targets.js';
import { invalidModel } from '../../format/values.js';
import { cartPolicy, cartTask } from '../../tree/cart.js';
import type { Extras } from '../algorithm.js';
import type { Trained } from '../fitted.js';
import { EnsembleBuilder, initialVoters, type Voter } from '../members/ensemble-builder.js';
import { type FitSession, memberSession } from '../session.js';
import { decisionTreeOptions } from '../trees/decision-tree.js';
import { cartSettings } from '../trees/options.js';
import { HostWeights } from './host-weights.js';
import { memberLearner, treeLearner } from './learners.js';
import type { AdaBoostOptions, Resolved } from './options.js';
import { adaBoost, isAtChance, type Rounds, type Settings, summaryOf } from './rounds.js';

/**
 * Adds the rounds of `initModel` and repeats their weight updates. Returns the resulting row
 * weights.
 */
async function replay(
  voters: readonly Voter[],
  { estimatorWeights = [], estimatorErrors = [] }: Trained['summary'] = {},
  { ensemble, errors }: Rounds,
  host: HostWeights,
  { classes }: Settings,
): Promise<HostWeights> {
  if ([estimatorWeights, estimatorErrors].some(({ length }) => length !== voters.length))
    throw invalidModel(
      'summary',
      `the weights and errors of ${voters.length} rounds`,
      estimatorWeights,
    );
  for (const [round, voter] of voters.entries()) {
    const alpha = estimatorWeights[round];
    await ensemble.add(voter, alpha);
    errors.push(estimatorErrors[round]);
    await host.recordErrors(ensemble.predictorOf(voter));
    const { largest } = await host.measure();
    if (largest > 0) await host.reweight((classes ? 2 * alpha : alpha) / largest);
  }
  return host;
}

export async function train(
  data: Dataset<AnyTarget>,
  options: Resolved<AdaBoostOptions>,
  session: FitSession,
  { init, validation }: Extras<AnyTarget>,
): Promise<Trained> {
  const { target, encoder } = data;
  const { estimator, seed } = options;
  const width = targetWidth(target);
  const classes = isClassTarget(target) ? width : undefined;
  if (!classes && width > 1)
    throw invalidData(`AdaBoostRegressor predicts one output, but y has ${width} columns.`);
  const settings = { ...options, classes };
  const tree = decisionTreeOptions(estimator);
  const rounds: Rounds = {
    ensemble: new EnsembleBuilder(data, classes ? 'hard' : 'median', session, validation),
    errors: [],
  };
  const trained = (): Trained => ({
    predictor: rounds.ensemble.predictor,
    summary: summaryOf(rounds),
  });

  // A stream keeps only bins. Those suffice to replay trees, but other members need the values.
  if (init && !tree && data.isStreamed)
    throw new EnsembleError(
      'INVALID_OPTION',
      'AdaBoost of other members than trees needs fit(x, y) to continue initModel.',
    );
  const replayed =
    init &&
    (await replay(
      initialVoters(init, Boolean(tree), options.nEstimators),
      init.summary,
      rounds,
      new HostWeights(data, session),
      settings,
    ));
  // If a perfect or useless learner ended the fit of `initModel`, no round can follow it.
  if (rounds.errors.some((error) => error === 0 || isAtChance(error, classes))) return trained();

  if (!tree) {
    const host = replayed ?? new HostWeights(data, session);
    await adaBoost(memberLearner(estimator, host, data, seed, session), rounds, settings);
    return trained();
  }
  const cart = cartSettings(tree, encoder.features.length);
  await memberSession(session, tree).engine.withTrainer(
    data,
    1,
    (table) => {
      const task = cartTask({ table, target, policy: cartPolicy(table, cart) }, data.weights);
      return replayed ? { ...task, weights: Float32Array.from(replayed.weights) } : task;
    },
    (trainer, task) => adaBoost(treeLearner(trainer, task, data, seed, session), rounds, settings),
  );
  return trained();
}
