import { indices } from '../../core/math.js';
import type { WithDefaults } from '../../core/options.js';
import { drawSeed, randomStream, sampleWithoutReplacement } from '../../core/random.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, targetWidth } from '../../data/targets.js';
import type { TreeDraw } from '../../tree/plain-tree.js';
import type { Tree, Votes } from '../../tree/tree.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Trained } from '../algorithm.js';
import type { Estimator } from '../estimator.js';
import { Committee } from '../members/committee.js';
import { Member } from '../members/member.js';
import type { FitSession, SessionOptions } from '../session.js';
import { countOf, type DecisionTreeOptions, recipeOf } from '../trees/options.js';
import { checkSampling, type SamplingOptions, type VoteOptions } from './options.js';
import { OutOfBag } from './out-of-bag.js';

type BagOptions = SessionOptions &
  WithDefaults<SamplingOptions, 'nEstimators' | 'bootstrap'> &
  VoteOptions;

interface Bag {
  readonly seed: number;
  /** [rows] how many times each was drawn; undefined if all were, once. */
  readonly counts?: Float32Array;
  readonly features: number[];
}

function featuresPerMember(
  { encoder }: Dataset<unknown>,
  { maxFeaturesPerEstimator = 'all' }: BagOptions,
): number {
  return countOf('maxFeaturesPerEstimator', maxFeaturesPerEstimator, encoder.features.length);
}

/** A member's sample, which depends only on the seed and its index. */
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
  const draws = countOf('maxSamples', maxSamples, data.rows, bootstrap);
  if (!bootstrap && draws === data.rows) {
    checkSampling({ ...options, maxSamples: 1 });
    return { seed, features };
  }

  const counts = new Float32Array(data.rows);
  if (bootstrap)
    for (let draw = 0; draw < draws; draw++) counts[Math.floor(random() * data.rows)]++;
  else for (const row of sampleWithoutReplacement(data.rows, draws, random)) counts[row] = 1;
  return { seed, counts, features };
}

function equalVotes({ voting, nEstimators }: BagOptions): Votes {
  return { hard: voting === 'hard', weights: new Array<number>(nEstimators).fill(1) };
}

/** Fits each member on its own sample of the rows and features, and averages them. */
export async function bagEstimators(
  data: Dataset<AnyTarget>,
  template: Estimator,
  options: BagOptions,
  session: FitSession,
): Promise<Trained> {
  const votes = equalVotes(options);
  const outOfBag = options.oob ? new OutOfBag(data, votes.hard) : undefined;
  const members: Member[] = [];
  for (const index of indices(options.nEstimators)) {
    const { seed, counts, features } = drawBag(data, options, index);
    const columns = features.length < data.encoder.features.length ? features : undefined;
    members.push(await Member.fit(template, 'estimator', data, session, { seed, counts, columns }));
    await outOfBag?.add(members[index], counts, session);
    await session.report(index + 1, options.nEstimators);
  }
  return {
    predictor: new Committee(members, targetWidth(data.target), votes),
    ...outOfBag?.finish(),
  };
}

/** The same for trees, which an engine grows together: a sample is only a weight per row. */
export async function bagTrees(
  data: Dataset<AnyTarget>,
  tree: DecisionTreeOptions & { randomCuts?: boolean },
  options: BagOptions,
  session: FitSession,
  grower = session,
): Promise<Trained> {
  const { weights, encoder } = data;
  const votes = equalVotes(options);
  const outOfBag = options.oob ? new OutOfBag(data, votes.hard) : undefined;
  const recipe = recipeOf(tree, featuresPerMember(data, options), tree.randomCuts);
  const draw = (index: number): TreeDraw => {
    const { seed, counts, features } = drawBag(data, options, index);
    return {
      seed,
      features,
      weights:
        counts && weights ? counts.map((count, row) => count * weights[row]) : (counts ?? weights),
    };
  };
  const trees: Tree[] = [];
  for await (const grown of grower.growForest(data, { recipe, trees: options.nEstimators, draw })) {
    await outOfBag?.add(
      AdditivePredictor.voting([grown], { hard: false, weights: [1] }, encoder.features),
      drawBag(data, options, trees.length).counts,
      session,
    );
    await session.report(trees.push(grown), options.nEstimators);
  }
  return {
    predictor: AdditivePredictor.voting(trees, votes, encoder.features),
    ...outOfBag?.finish(),
  };
}
