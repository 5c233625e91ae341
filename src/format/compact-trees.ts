// The saved form of trees for prediction only. A block joins the arrays of consecutive trees, and each
// array has entries only for the nodes that need one. docs/model-format.md lists them.
import { visitLeaf } from '../tree/leaf-values.js';
import { LEAF, NO_SET, setWords, type Tree } from '../tree/tree.js';
import { checkTree, EXPECTED, type FeatureTypes, readFinite, readTyped } from './read-tree.js';
import { invalidModel, readRecord, type Saved } from './values.js';

/** Enough nodes to make a block's own overhead small, and few enough to read it without a long wait. */
const NODES_PER_BLOCK = 2 ** 14;
const NAMES = [
  'feature',
  'nodes',
  'left',
  'missingLeft',
  'threshold',
  'sets',
  'value',
  'outputs',
  'output',
] as const;
const NONE = /* @__PURE__ */ new Float64Array(0);

type Block = Record<(typeof NAMES)[number], number[]>;
type SavedBlock = Record<string, Float64Array>;

function addTree(block: Block, tree: Tree, width: number, hard?: boolean): void {
  block.nodes.push(tree.feature.length);
  for (const [node, feature] of tree.feature.entries()) {
    block.feature.push(feature);
    if (feature === LEAF && width === 1) block.value.push(tree.value[node]);
    else if (feature === LEAF) {
      const before = block.value.length;
      visitLeaf(tree, node, width, hard, (output, value) => {
        block.output.push(output);
        block.value.push(value);
      });
      block.outputs.push(block.value.length - before);
    } else {
      const start = tree.setStart[node];
      block.left.push(tree.left[node] - node);
      block.missingLeft.push(tree.missingLeft[node]);
      if (start === NO_SET) block.threshold.push(tree.threshold[node]);
      else
        for (let at = 0; at < setWords(tree.sets[start]); at++)
          block.sets.push(tree.sets[start + at]);
    }
  }
}

/** A block's arrays are made when one is first read, so that saving can pause between blocks. */
function lazyBlock(trees: readonly Tree[], width: number, hard?: boolean): SavedBlock {
  let arrays: SavedBlock | undefined;
  const build = (): SavedBlock => {
    const block = Object.fromEntries(NAMES.map((name) => [name, [] as number[]])) as Block;
    for (const tree of trees) addTree(block, tree, width, hard);
    return Object.fromEntries(NAMES.map((name) => [name, new Float64Array(block[name])]));
  };
  const read = (name: string): Float64Array => {
    arrays ??= build();
    return arrays[name];
  };
  const getters = NAMES.map((name) => [name, { enumerable: true, get: () => read(name) }]);
  return Object.defineProperties({}, Object.fromEntries(getters));
}

/** Leaves in a `hard` vote keep only their likeliest class. */
export function writeBlocks(
  trees: readonly Tree[],
  width: number,
  hard?: boolean,
): SavedBlock[] & Saved {
  const blocks: SavedBlock[] = [];
  for (let next = 0; next < trees.length; ) {
    const first = next;
    for (let nodes = 0; next < trees.length && nodes < NODES_PER_BLOCK; )
      nodes += trees[next++].feature.length;
    blocks.push(lazyBlock(trees.slice(first, next), width, hard));
  }
  return blocks;
}

export function* readBlock(
  json: unknown,
  path: string,
  width: number,
  features: FeatureTypes,
): Generator<Tree> {
  const saved = readRecord(json, path);
  const [feature, nodes, left, outputs, output] = [
    'feature',
    'nodes',
    'left',
    'outputs',
    'output',
  ].map((name) => readTyped(Int32Array, saved[name], `${path}.${name}`, 'an integer'));
  const missingLeft = readTyped(
    Uint8Array,
    saved.missingLeft,
    `${path}.missingLeft`,
    EXPECTED.missingLeft,
    left.length,
  );
  const threshold = readTyped(Float64Array, saved.threshold, `${path}.threshold`, 'a number');
  const sets = readTyped(Uint32Array, saved.sets, `${path}.sets`, EXPECTED.sets);
  const value = readFinite(saved.value, `${path}.value`, width > 1 ? output.length : undefined);
  // How much of each kind of array the trees so far have used.
  let [first, splits, leaves, numbers, words, entries] = [0, 0, 0, 0, 0, 0];
  for (const size of nodes) {
    if (!(size > 0 && first + size <= feature.length))
      throw invalidModel(`${path}.nodes`, 'the sizes of its trees', size);
    const [firstWord, firstEntry] = [words, entries];
    const tree = {
      feature: feature.subarray(first, first + size),
      left: new Int32Array(size),
      threshold: new Float64Array(size),
      missingLeft: new Uint8Array(size),
      setStart: new Int32Array(size).fill(NO_SET),
    };
    const dense = width === 1 ? new Float64Array(size) : undefined;
    const start = new Int32Array(dense ? 0 : size + 1);
    for (let node = 0; node < size; node++) {
      const tested = feature[first++];
      if (tested !== LEAF) {
        tree.left[node] = node + left[splits];
        tree.missingLeft[node] = missingLeft[splits++];
        if (features[tested]?.type !== 'category') tree.threshold[node] = threshold[numbers++];
        else {
          tree.setStart[node] = words - firstWord;
          words += setWords(sets[words]);
        }
      } else if (dense) dense[node] = value[entries++];
      else entries += outputs[leaves++];
      if (!dense) start[node + 1] = entries - firstEntry;
    }
    if (!(numbers <= threshold.length && words <= sets.length && entries <= value.length))
      throw invalidModel(path, 'a block with an entry for each of its nodes', json);
    const values = dense
      ? { value: dense }
      : {
          value: value.subarray(firstEntry, entries),
          sparse: { width, start, output: output.subarray(firstEntry, entries) },
        };
    const rest = { sets: sets.subarray(firstWord, words), count: NONE, weight: NONE, gain: NONE };
    yield checkTree({ ...tree, ...values, ...rest }, path, features);
  }
  const isUsedUp = first === feature.length && splits === left.length && words === sets.length;
  if (!isUsedUp || numbers < threshold.length || entries < value.length)
    throw invalidModel(path, 'a block with no entry to spare', json);
}
