// Reads either of ONNX's two tree encodings into one graph, in which branches may share a child.
import { show } from '../../core/errors.js';
import { type Attributes, invalid, unsupported } from './attributes.js';

export interface Leaf {
  /** Each vote adds a value to one raw output. */
  readonly votes: (readonly [output: number, value: number])[];
  readonly hitRate?: number;
}

/**
 * A test of one feature. `'<='` and `'<'` compare with `values[0]`, and `'in'` looks among all of
 * `values`. A NaN input passes only if `missingPasses` is set.
 */
export interface Branch {
  readonly feature: number;
  readonly test: '<=' | '<' | 'in';
  readonly values: readonly number[];
  readonly missingPasses: boolean;
  /** `pass` and `fail` are the indices of the next node for rows that pass and fail the test. */
  readonly pass: number;
  readonly fail: number;
  readonly hitRate?: number;
}

export interface NodeGraph {
  readonly nodes: readonly (Leaf | Branch)[];
  readonly roots: readonly number[];
}

/** TreeEnsemble gives `nodes_modes` as indices into this list. */
const MODES = ['LEQ', 'LT', 'GTE', 'GT', 'EQ', 'NEQ', 'MEMBER'].map((mode) => `BRANCH_${mode}`);

function negated(branch: Branch): Branch {
  const { pass, fail, missingPasses } = branch;
  return { ...branch, pass: fail, fail: pass, missingPasses: !missingPasses };
}

/** Rewrites a node in one of `MODES` as a `Branch`. `given.pass` is the file's true child. */
export function branchOf(mode: string, given: Omit<Branch, 'test'>): Branch {
  const values = given.values.filter((value) => !Number.isNaN(value));
  const member: Branch = { ...given, test: 'in', values };
  const compared = (test: '<=' | '<', opposite: boolean): Branch => {
    // x <= NaN and x < -Infinity are never true. No threshold says that, but an empty set does.
    if (values.length === 0) return member;
    const never = test === '<' && values[0] === -Infinity;
    const branch = never ? { ...member, values: [] } : { ...member, test };
    return opposite ? negated(branch) : branch;
  };
  switch (mode) {
    case 'BRANCH_LEQ':
      return compared('<=', false);
    case 'BRANCH_LT':
      return compared('<', false);
    case 'BRANCH_GTE':
      return compared('<', true);
    case 'BRANCH_GT':
      return compared('<=', true);
    case 'BRANCH_EQ':
    case 'BRANCH_MEMBER':
      return member;
    case 'BRANCH_NEQ':
      // NaN is unequal to every value, whatever the node's flag for missing values says.
      return negated({ ...member, missingPasses: true });
    default:
      return unsupported(`the node mode ${show(mode)}`);
  }
}

/** Refuses a cycle: a topological sort (Kahn, 1962) reaches every node only if there is none. */
function checkAcyclic(graph: NodeGraph): NodeGraph {
  const children = graph.nodes.map((node) => ('votes' in node ? [] : [node.pass, node.fail]));
  const parents = new Int32Array(children.length);
  for (const child of children.flat()) parents[child]++;
  const free = [...parents.keys()].filter((index) => parents[index] === 0);
  for (const index of free)
    for (const child of children[index]) if (--parents[child] === 0) free.push(child);
  if (free.length < children.length) invalid('the nodes of a tree form a cycle');
  if (graph.roots.length === 0) invalid('there are no trees');
  return graph;
}

function readMissing(attributes: Attributes, count: number): number[] {
  const name = 'nodes_missing_value_tracks_true';
  const flags = attributes.ints(name);
  return flags.length === 0 ? flags : attributes.sized(name, flags, count);
}

/**
 * Reads a TreeEnsembleRegressor or TreeEnsembleClassifier, which identifies a node by tree id and
 * node id. The first node listed for a tree is its root.
 */
export function readNodesById(attributes: Attributes, votePrefix: 'target' | 'class'): NodeGraph {
  const treeIds = attributes.ints('nodes_treeids');
  const count = treeIds.length;
  const [ids, features, whenTrue, whenFalse] = ['node', 'feature', 'truenode', 'falsenode'].map(
    (name) => attributes.ints(`nodes_${name}ids`, count),
  );
  const modes = attributes.strings('nodes_modes', count);
  const values = attributes.numbers('nodes_values', count);
  const hitRates = attributes.numbers('nodes_hitrates');
  const missing = readMissing(attributes, count);

  const trees = new Map<number, Map<number, number>>();
  const roots: number[] = [];
  for (const [index, treeId] of treeIds.entries()) {
    const tree = trees.get(treeId) ?? new Map<number, number>();
    if (tree.size === 0) roots.push(index);
    if (tree.has(ids[index])) invalid(`tree ${treeId} has two nodes with the id ${ids[index]}`);
    trees.set(treeId, tree.set(ids[index], index));
  }
  const find = (treeId: number, id: number): number =>
    trees.get(treeId)?.get(id) ?? invalid(`tree ${treeId} has no node ${id}`);
  const nodes = modes.map((mode, index): Leaf | Branch => {
    if (mode === 'LEAF') return { votes: [], hitRate: hitRates[index] };
    // onnxruntime reads this mode's value as a bit mask, which no specification describes.
    if (mode === 'BRANCH_MEMBER') unsupported(`${mode} in ${attributes.operator}`);
    return branchOf(mode, {
      feature: features[index],
      values: [values[index]],
      missingPasses: missing[index] === 1,
      pass: find(treeIds[index], whenTrue[index]),
      fail: find(treeIds[index], whenFalse[index]),
      hitRate: hitRates[index],
    });
  });

  const outputs = attributes.ints(`${votePrefix}_ids`);
  const voteTrees = attributes.ints(`${votePrefix}_treeids`, outputs.length);
  const voteNodes = attributes.ints(`${votePrefix}_nodeids`, outputs.length);
  const weights = attributes.numbers(`${votePrefix}_weights`, outputs.length);
  for (const [vote, output] of outputs.entries()) {
    const node = nodes[find(voteTrees[vote], voteNodes[vote])];
    // Old converters also gave weights to branches. Such weights do not affect predictions.
    if ('votes' in node) node.votes.push([output, weights[vote]]);
  }
  return checkAcyclic({ nodes, roots });
}

/** Reads the sets of the BRANCH_MEMBER nodes, which the file joins with a NaN after each set. */
function readSets(attributes: Attributes, count: number): number[][] {
  const sets: number[][] = [];
  let open: number[] = [];
  for (const value of attributes.numbers('membership_values')) {
    if (Number.isNaN(value)) {
      sets.push(open);
      open = [];
    } else open.push(value);
  }
  if (open.length > 0) sets.push(open);
  return attributes.sized('the list of sets in membership_values', sets, count);
}

/** Reads a TreeEnsemble, which lists branches and leaves separately and refers to them by index. */
export function readNodesByPosition(attributes: Attributes): NodeGraph {
  const features = attributes.ints('nodes_featureids');
  const count = features.length;
  const modes = attributes.numbers('nodes_modes', count).map((mode) => MODES[mode] ?? `${mode}`);
  const splits = attributes.numbers('nodes_splits', count);
  const sets = readSets(attributes, modes.filter((mode) => mode === 'BRANCH_MEMBER').length);
  const missing = readMissing(attributes, count);
  const outputs = attributes.ints('leaf_targetids');
  const weights = attributes.numbers('leaf_weights', outputs.length);
  // Hit rates are only a performance hint for runtimes.
  attributes.skip('nodes_hitrates');

  const locate = (position: number, isLeaf: number): number => {
    if (position >= 0 && position < (isLeaf ? outputs.length : count))
      return isLeaf ? count + position : position;
    return invalid(`there is no ${isLeaf ? 'leaf' : 'node'} ${position}`);
  };
  const [whenTrue, whenFalse] = ['true', 'false'].map((side) => {
    const isLeaf = attributes.ints(`nodes_${side}leafs`, count);
    return attributes.ints(`nodes_${side}nodeids`, count).map((id, at) => locate(id, isLeaf[at]));
  });
  let nextSet = 0;
  const branches = modes.map((mode, index) =>
    branchOf(mode, {
      feature: features[index],
      values: mode === 'BRANCH_MEMBER' ? sets[nextSet++] : [splits[index]],
      missingPasses: missing[index] === 1,
      pass: whenTrue[index],
      fail: whenFalse[index],
    }),
  );
  const leaves = outputs.map((output, leaf): Leaf => ({ votes: [[output, weights[leaf]]] }));
  const roots = attributes.ints('tree_roots').map((root) => locate(root, 0));
  return checkAcyclic({ nodes: [...branches, ...leaves], roots });
}
