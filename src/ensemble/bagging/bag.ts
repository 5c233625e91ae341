// Bagging (Breiman, 1996): each member trains on its own random sample of the rows, and the members
// vote. Random forests (Breiman, 2001) and extra trees (Geurts et al., 2006) also randomise each split.
import { EnsembleError } from '../../core/errors.js';
import type { WithDefaults } from '../../core/options.js';
import { drawSeed, randomStream, sampleWithoutReplacement } from '../../core/random.js';
import type { Dataset } from '../../data/dataset.js';
import type { AnyTarget } from '../../data/targets.js';
import type { RoundDraw } from '../../tree/contract.js';
import type { Extras } from '../algorithm.js';
import type { Estimator } from '../estimator.js';
import type { Trained } from '../fitted.js';
import { EnsembleBuilder, initialVoters, type Voter } from '../members/ensemble-builder.js';
import { Member } from '../members/member.js';
import type { SessionOptions } from '../options.js';
import { type FitSession, memberSession } from '../session.js';
import { decisionTreeOptions } from '../trees/decision-tree.js';
import { cartSettings, type DecisionTreeOptions, resolveAmount } from '../trees/options.js';
import { checkSampling, type SamplingOptions, type VoteOptions } from './options.js';
import { OutOfBag } from './out-of-bag.js';

type BagOptions = SessionOptions &
  WithDefaults<SamplingOptions, 'nEstimators' | 'bootstrap'> &
  VoteOptions;

/** One member's sample of the rows and features. */
interface Bag {
  readonly seed: number;
  /** [rows] How many times each row was drawn. Undefined means every row, once. */
  readonly counts?: Float32Array;
  readonly features: number[];
}

function featuresPerMember(
  { encoder }: Dataset<unknown>,
  { maxFeaturesPerEstimator = 'all' }: BagOptions,
): number {
  return resolveAmount('maxFeaturesPerEstimator', maxFeaturesPerEstimator, encoder.features.length);
}

/** A sample depends only on the seed and the member's index, so it can be drawn again. */
function drawBag(data: Dataset<unknown>, options: BagOptions, index: number): Bag {
  const { bootstrap, maxSamples = 1 } = options;
  const random = randomStream(options.seed, `member ${index}`);
  const seed = drawSeed(random);
  const features = [
    ...sampleWithoutReplacement(
      data.encoder.features.length,
      featuresPerMember(data, options),
      random,
    ).sort(),
  ];
  const draws = resolveAmount('maxSamples', maxSamples, data.rows, bootstrap);
  if (!bootstrap && draws === data.rows) {
    // A `{ count }` of all the rows leaves none out of the bag, which option `oob` must refuse.
    checkSampling({ ...options, maxSamples: 1 });
    return { seed, features };
  }

  const counts = new Float32Array(data.rows);
  if (bootstrap)
    for (let draw = 0; draw < draws; draw++) counts[Math.floor(random() * data.rows)]++;
  else for (const row of sampleWithoutReplacement(data.rows, draws, random)) counts[row] = 1;
  return { seed, counts, features };
}

/** Starts an ensemble with the members of any `initModel`. `first` is the first new member's index. */
async function startBagging(
  data: Dataset<AnyTarget>,
  options: BagOptions,
  session: FitSession,
  { init, validation }: Extras<AnyTarget>,
  ofTrees: boolean,
): Promise<{ first: number; add(voter: Voter): Promise<void>; finish(): Trained }> {
  const { voting = 'soft', oob, nEstimators } = options;
  if (init && oob) {
    throw new EnsembleError(
      'INVALID_OPTION',
      "Option oob cannot go with initModel, whose members' rows are not known.",
    );
  }
  const ensemble = new EnsembleBuilder(data, voting, session, validation);
  for (const voter of init ? initialVoters(init, ofTrees, nEstimators) : [])
    await ensemble.add(voter);
  const outOfBag = oob ? new OutOfBag(data, voting === 'hard') : undefined;
  return {
    first: ensemble.voters.length,
    async add(voter) {
      await outOfBag?.add(
        ensemble.predictorOf(voter),
        drawBag(data, options, ensemble.voters.length).counts,
        session,
      );
      await ensemble.add(voter);
      await ensemble.report(nEstimators, () => ({}));
    },
    finish: () => ({ predictor: ensemble.predictor, ...outOfBag?.finish() }),
  };
}

/** Bags clones of any estimator, fitting one at a time. */
export async function bagMembers(
  data: Dataset<AnyTarget>,
  options: BagOptions & { readonly estimator: Estimator },
  session: FitSession,
  extras: Extras<AnyTarget>,
): Promise<Trained> {
  const { estimator } = options;
  const tree = decisionTreeOptions(estimator);
  if (tree)
    return bagTrees(data, tree, options, session, extras, memberSession(session, tree).engine);
  const bagging = await startBagging(data, options, session, extras, false);
  for (let index = bagging.first; index < options.nEstimators; index++) {
    const { seed, counts, features } = drawBag(data, options, index);
    const columns = features.length < data.encoder.features.length ? features : undefined;
    await bagging.add(
      await Member.fit(estimator, 'estimator', data, session, { seed, counts, columns }),
    );
  }
  return bagging.finish();
}

/** Bags decision trees, which an engine grows together. A sample is then only a weight per row. */
export async function bagTrees(
  data: Dataset<AnyTarget>,
  tree: DecisionTreeOptions & { randomCuts?: boolean },
  options: BagOptions,
  session: FitSession,
  extras: Extras<AnyTarget>,
  engine = session.engine,
): Promise<Trained> {
  const { weights } = data;
  const bagging = await startBagging(data, options, session, extras, true);
  const settings = cartSettings(
    tree,
    featuresPerMember(data, options),
    tree.randomCuts ? 'extra' : 'forest',
  );
  function* draws(): Iterable<RoundDraw> {
    for (let index = bagging.first; index < options.nEstimators; index++) {
      const { seed, counts, features } = drawBag(data, options, index);
      yield {
        trees: [{ seed, features: Int32Array.from(features) }],
        weights:
          counts && weights
            ? counts.map((count, row) => count * weights[row])
            : (counts ?? weights),
      };
    }
  }
  for await (const grown of engine.growForest(data, settings, draws())) await bagging.add(grown);
  return bagging.finish();
}
