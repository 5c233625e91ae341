// Writes any predictor as operators. Trees are always a TreeEnsembleRegressor, followed by standard operators
// for the link, because a two-class TreeEnsembleClassifier's output depends on the signs of the leaves.

import { EnsembleError } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { Feature } from '../../data/types.js';
import { AdditivePredictor } from '../../ensemble/additive-predictor.js';
import { AutoPredictor } from '../../ensemble/auto/auto-predictor.js';
import type { Stretch } from '../../ensemble/auto/stretch.js';
import { WrapperPredictor } from '../../ensemble/decisions/wrapper.js';
import { LinearPredictor } from '../../ensemble/linear/linear-predictor.js';
import { LookupPredictor, withLookups } from '../../ensemble/lookups/lookup-predictor.js';
import type { Member } from '../../ensemble/members/member.js';
import { VotingPredictor } from '../../ensemble/members/voting-predictor.js';
import type { Predictor } from '../../ensemble/predictor.js';
import {
  metaFeatures,
  PROBABILITY_FLOOR,
  StackingPredictor,
} from '../../ensemble/stacking/stacking-predictor.js';
import { linkFactor } from '../../format/forest.js';
import { floatList, integerList, LINK_PARTS, node, type Subgraph } from './links.js';
import { ML_DOMAIN } from './proto.js';
import { linearGraph } from './write-linear.js';
import { lookupGraph } from './write-lookups.js';
import { intAttribute, treeAttributes } from './write-trees.js';

const joined = (...parts: Subgraph[]): Required<Subgraph> => ({
  nodes: parts.flatMap(({ nodes }) => nodes),
  constants: parts.flatMap(({ constants = [] }) => constants),
});

/** Makes a graph from `input` to `output` read `from` and write `to`, with its other names made unique. */
function wired(
  { nodes, constants = [] }: Subgraph,
  from: string,
  to: string,
  scope = to,
): Subgraph {
  const rename = (name = ''): string =>
    name === 'input' ? from : name === 'output' ? to : `${scope}/${name}`;
  return {
    nodes: nodes.map((each) => ({
      ...each,
      inputs: each.inputs?.map(rename),
      outputs: each.outputs?.map(rename),
    })),
    constants: constants.map((each) => ({ ...each, name: rename(each.name) })),
  };
}

function treeGraph({ model }: AdditivePredictor, features: readonly Feature[]): Subgraph {
  const factor = linkFactor(model);
  const attributes = treeAttributes(model, features);
  const trees = {
    ...node('TreeEnsembleRegressor', ['input'], [factor === 1 ? 'raw' : 'sums']),
    domain: ML_DOMAIN,
    attributes,
  };
  if (factor === 1) return { nodes: [trees] };
  return {
    nodes: [trees, node('Mul', ['sums', 'factor'], ['raw'])],
    constants: [floatList('factor', [factor])],
  };
}

/** The members' graphs, which write `member0`, `member1`, … */
function memberGraphs(
  members: readonly Member[],
  features: readonly Feature[],
  part: string,
): Subgraph[] {
  return members.map(({ predictor, columns }, index) => {
    const [name, own] = [`member${index}`, columns?.map((column) => features[column]) ?? features];
    const graph = predictorGraph(predictor, own, 'output', `estimator ${index} of ${part}`);
    if (!columns) return wired(graph, 'input', name);
    const gather = node(
      'Gather',
      ['input', `${name}Columns`],
      [`${name}Input`],
      intAttribute('axis', 1),
    );
    return joined(
      { nodes: [gather], constants: [integerList(`${name}Columns`, [...columns])] },
      wired(graph, `${name}Input`, name),
    );
  });
}

function voteGraph(
  { members, votes, width }: VotingPredictor,
  features: readonly Feature[],
  to: string,
  part: string,
): Subgraph {
  const terms = members.map((_, index): Subgraph => {
    const [member, best, vote, weight] = ['member', 'best', 'vote', 'weight'].map(
      (name) => name + index,
    );
    const oneHot = [
      node('ArgMax', [member], [best], intAttribute('axis', 1), intAttribute('keepdims', 0)),
      node('Gather', ['oneHot', best], [vote]),
    ];
    return {
      nodes: [
        ...(votes.hard ? oneHot : []),
        node('Mul', [votes.hard ? vote : member, weight], [`term${index}`]),
      ],
      constants: [floatList(weight, [votes.weights[index] / sum(votes.weights)])],
    };
  });
  const identity = (): number[] =>
    Array.from({ length: width ** 2 }, (_, at) => Number(at % (width + 1) === 0));
  return joined(...memberGraphs(members, features, part), ...terms, {
    nodes: [
      node(
        'Sum',
        members.map((_, index) => `term${index}`),
        [to],
      ),
    ],
    constants: votes.hard ? [{ ...floatList('oneHot', identity()), dims: [width, width] }] : [],
  });
}

function stretchGraph({ factor, centres }: Stretch, to: string): Subgraph {
  const nodes = centres
    ? [
        node('Sub', ['mean', 'centres'], ['gaps']),
        node('Mul', ['gaps', 'factor'], ['wider']),
        node('Add', ['wider', 'centres'], [to]),
      ]
    : [
        node('Pow', ['mean', 'factor'], ['powers']),
        node('ReduceSum', ['powers', 'axes'], ['totals']),
        node('Div', ['powers', 'totals'], [to]),
      ];
  return {
    nodes,
    constants: [
      floatList('factor', [factor]),
      centres ? floatList('centres', [...centres]) : integerList('axes', [1]),
    ],
  };
}

function stackGraph(
  { members, final, layout, width }: StackingPredictor,
  features: readonly Feature[],
  to: string,
  part: string,
): Subgraph {
  const axis = intAttribute('axis', 1);
  const nodes = [
    node(
      'Concat',
      members.map((_, index) => `member${index}`),
      ['members'],
      axis,
    ),
  ];
  if (layout.logarithms)
    nodes.push(
      node('Add', ['members', 'floor'], ['floored']),
      node('Log', ['floored'], ['logarithms']),
    );
  nodes.push(
    node(
      'Concat',
      [layout.logarithms ? 'logarithms' : 'members', ...(layout.passthrough ? ['input'] : [])],
      ['meta'],
      axis,
    ),
  );
  const meta = metaFeatures(members.length, width, features, layout);
  return joined(
    ...memberGraphs(members, features, part),
    { nodes, constants: layout.logarithms ? [floatList('floor', [PROBABILITY_FLOOR])] : [] },
    wired(
      predictorGraph(final.predictor, meta, 'output', `the final estimator of ${part}`),
      'meta',
      to,
      'final',
    ),
  );
}

/** The operators that compute the value named `to` from `input`. Errors call the predictor `part`. */
export function predictorGraph(
  predictor: Predictor,
  features: readonly Feature[],
  to: string,
  part: string,
): Required<Subgraph> {
  if (predictor instanceof LookupPredictor) {
    const { inner, lookups } = predictor;
    const graph = predictorGraph(inner, withLookups(features, lookups), 'output', part);
    return joined(lookupGraph(lookups, features), wired(graph, 'extended', to, 'inner'));
  }
  if (predictor instanceof AdditivePredictor || predictor instanceof LinearPredictor) {
    const raw =
      predictor instanceof AdditivePredictor
        ? treeGraph(predictor, features)
        : linearGraph(predictor.model, features);
    return joined(raw, LINK_PARTS[predictor.model.link](to, predictor.width));
  }
  if (predictor instanceof VotingPredictor && predictor.rule === 'mean')
    return joined(voteGraph(predictor, features, to, part));
  if (predictor instanceof AutoPredictor)
    return joined(
      voteGraph(predictor.vote, features, 'mean', part),
      stretchGraph(predictor.stretch, to),
    );
  if (predictor instanceof StackingPredictor)
    return joined(stackGraph(predictor, features, to, part));
  if (predictor instanceof WrapperPredictor)
    throw new EnsembleError(
      'INVALID_MODEL',
      `exportOnnx cannot write what ${part} learned on held-out rows. Export its estimator.`,
    );
  const reason =
    predictor.trees.length > 0 || predictor.estimators
      ? 'which is a weighted median'
      : 'whose code is your own';
  throw new EnsembleError('INVALID_MODEL', `exportOnnx cannot write ${part}, ${reason}.`);
}
