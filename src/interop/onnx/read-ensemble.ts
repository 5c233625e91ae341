// Reads how each of ONNX's three tree operators combines its leaves into scores.
import { show } from '../../core/errors.js';
import type { Label } from '../../data/types.js';
import type { LinkName } from '../../loss/link.js';
import { type Attributes, invalid, unsupported } from './attributes.js';
import { type Leaf, type NodeGraph, readNodesById, readNodesByPosition } from './read-nodes.js';

/** scores = link(baseline + the sum, or the mean, of the leaves' votes) */
export interface Ensemble extends NodeGraph {
  /** The number of raw outputs, before the link. */
  readonly width: number;
  /** [width], or empty for zeros. */
  readonly baseline: readonly number[];
  readonly average: boolean;
  readonly link: LinkName;
  readonly classes?: readonly Label[];
}

/** TreeEnsemble gives `aggregate_function` and `post_transform` as indices into these lists. */
const AGGREGATES = ['AVERAGE', 'SUM', 'MIN', 'MAX'];
const TRANSFORMS = ['NONE', 'SOFTMAX', 'LOGISTIC', 'SOFTMAX_ZERO', 'PROBIT'];

const TRANSFORM_LINKS = new Map<string, LinkName>([
  ['NONE', 'identity'],
  ['SOFTMAX', 'softmax'],
  ['LOGISTIC', 'sigmoid'],
]);

function votesOf({ nodes }: NodeGraph): Leaf['votes'] {
  return nodes.flatMap((node) => ('votes' in node ? node.votes : []));
}

function withVotes(graph: NodeGraph, change: (votes: Leaf['votes']) => Leaf['votes']): NodeGraph {
  const nodes = graph.nodes.map((node) =>
    'votes' in node ? { ...node, votes: change(node.votes) } : node,
  );
  return { nodes, roots: graph.roots };
}

function total(votes: Leaf['votes'], output: number): number {
  return votes.reduce((sum, vote) => (vote[0] === output ? sum + vote[1] : sum), 0);
}

function buildEnsemble(
  graph: NodeGraph,
  width: number,
  baseline: readonly number[],
  transform: string,
  aggregate = 'SUM',
): Ensemble {
  if (width < 1) invalid(`the number of outputs is ${width}`);
  if (baseline.length > 0 && baseline.length !== width)
    invalid(`base_values has ${baseline.length} entries for ${width} outputs`);
  for (const [output] of votesOf(graph))
    if (output < 0 || output >= width) invalid(`a leaf adds to output ${output} of ${width}`);
  if (aggregate !== 'SUM' && aggregate !== 'AVERAGE')
    unsupported(`the aggregate_function ${show(aggregate)}`);
  const link = TRANSFORM_LINKS.get(transform);
  // With one output, the specification applies the transform but onnxruntime skips it.
  if (!link || (link !== 'identity' && width === 1))
    unsupported(`the post_transform ${show(transform)} of ${width} output${width > 1 ? 's' : ''}`);
  return { ...graph, width, baseline, average: aggregate === 'AVERAGE', link };
}

/**
 * Undoes the division of a converted forest's class probabilities by the number of trees. A pure
 * leaf gets exactly 1 back, or else the rounding of that division would decide a tied vote.
 */
function asProbabilities(graph: NodeGraph): NodeGraph {
  const trees = graph.roots.length;
  const probability = (value: number): number =>
    Math.fround(value) === Math.fround(1 / trees) ? 1 : value * trees;
  return withVotes(graph, (votes) => votes.map(([output, value]) => [output, probability(value)]));
}

/** Two classes with one score s, which the file lists under class 0 but which scores class 1. */
function binaryWithOneScore(
  graph: NodeGraph,
  baseline: readonly number[],
  transform: string,
): Ensemble {
  if (baseline.length > 1) unsupported('two base_values for one score of two classes');
  const [base = 0] = baseline;
  if (transform === 'LOGISTIC')
    return { ...buildEnsemble(graph, 1, baseline, 'NONE'), link: 'logistic' };
  if (transform !== 'NONE')
    unsupported(`the post_transform ${show(transform)} of one score for two classes`);
  // The outputs are [-s, s] if any leaf is negative, and otherwise [1 - s, s].
  const signed = votesOf(graph).some(([, value]) => value < 0);
  const both = withVotes(signed ? graph : asProbabilities(graph), (votes) => [
    [0, (signed ? 0 : 1) - total(votes, 0)],
    [1, total(votes, 0)],
  ]);
  return buildEnsemble(both, 2, [0 - base, base], 'NONE', signed ? 'SUM' : 'AVERAGE');
}

/** Two classes, each with a score of its own. */
function binaryWithTwoScores(
  graph: NodeGraph,
  baseline: readonly number[],
  transform: string,
): Ensemble {
  // Refuse two cases that onnxruntime gets wrong: with base_values it drops the second score, and
  // if only some leaves score the second class it drops that class.
  if (baseline.length > 0) unsupported('base_values for two classes that each have a score');
  const leaves = graph.nodes.filter((node) => 'votes' in node);
  if (!leaves.every(({ votes }) => votes.some(([output]) => output === 1)))
    unsupported('two classes of which only some leaves score the second');
  const ensemble = buildEnsemble(graph, 2, [], transform);
  if (transform !== 'LOGISTIC' || leaves.some(({ votes }) => total(votes, 0) !== -total(votes, 1)))
    return ensemble;
  const second = withVotes(graph, (votes) => [[0, total(votes, 1)]]);
  return binaryWithOneScore(second, [], transform);
}

function readClassifier(attributes: Attributes): Ensemble {
  const classes = attributes.labels('classlabels');
  const graph = readNodesById(attributes, 'class');
  const baseline = attributes.numbers('base_values');
  const transform = attributes.string('post_transform', 'NONE');
  if (classes.length < 2) unsupported(`a classifier of ${classes.length} classes`);
  const votes = votesOf(graph);
  if (classes.length === 2) {
    const read = votes.every(([output]) => output === 0) ? binaryWithOneScore : binaryWithTwoScores;
    return { ...read(graph, baseline, transform), classes };
  }
  const isForest = transform === 'NONE' && votes.every(([, value]) => value >= 0);
  const ensemble = isForest
    ? buildEnsemble(asProbabilities(graph), classes.length, baseline, transform, 'AVERAGE')
    : buildEnsemble(graph, classes.length, baseline, transform);
  return { ...ensemble, classes };
}

function readRegressor(attributes: Attributes): Ensemble {
  return buildEnsemble(
    readNodesById(attributes, 'target'),
    attributes.int('n_targets', 0),
    attributes.numbers('base_values'),
    attributes.string('post_transform', 'NONE'),
    attributes.string('aggregate_function', 'SUM'),
  );
}

function readTreeEnsemble(attributes: Attributes): Ensemble {
  const transform = attributes.int('post_transform', 0);
  const aggregate = attributes.int('aggregate_function', 1);
  return buildEnsemble(
    readNodesByPosition(attributes),
    attributes.int('n_targets', 0),
    [],
    TRANSFORMS[transform] ?? `${transform}`,
    AGGREGATES[aggregate] ?? `${aggregate}`,
  );
}

export const ENSEMBLE_READERS = new Map([
  ['TreeEnsembleClassifier', readClassifier],
  ['TreeEnsembleRegressor', readRegressor],
  ['TreeEnsemble', readTreeEnsemble],
]);
