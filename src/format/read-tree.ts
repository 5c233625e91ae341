// Reads a saved tree and validates every index in it, since the kernels do no bounds checks.
import { LEAF, NO_SET, setWords, type Tree } from '../tree/tree.js';
import { type ArrayType, allocate } from './slabs.js';
import { decodeValue, invalidModel, isTreeArray, readRecord } from './values.js';

/** All that reading a tree needs to know of each of the model's features. */
export type FeatureTypes = readonly { readonly type?: unknown }[];

/** Reads an array of numbers into a `Type`, which must hold each exactly. That refuses NaN too. */
export function readTyped<Typed extends Uint8Array | Int32Array | Uint32Array | Float64Array>(
  Type: ArrayType<Typed>,
  json: unknown,
  path: string,
  expected: string,
  length?: number,
): Typed {
  const isTyped = isTreeArray(json);
  if (!(isTyped || Array.isArray(json)) || json.length !== (length ?? json.length))
    throw invalidModel(path, length === undefined ? 'an array' : `an array of ${length}`, json);
  let numbers = json as Typed;
  if (!(json instanceof Type)) {
    numbers = allocate(Type, json.length);
    if (isTyped) numbers.set(json);
  }
  const at = !isTyped
    ? copyNumbers(json, numbers, path)
    : isSurelyExact(json, numbers)
      ? -1
      : firstChanged(json, numbers);
  if (at >= 0) throw invalidModel(`${path}[${at}]`, expected, json[at]);
  return numbers;
}

/** Spares the comparison of each number, for the types that the binary form usually has. */
function isSurelyExact(given: ArrayBufferView, copy: ArrayBufferView): boolean {
  if (given instanceof Float64Array || given instanceof Float32Array)
    return copy instanceof Float64Array && !copy.includes(NaN);
  const isSigned = copy instanceof Float64Array || copy instanceof Int32Array;
  return given === copy || (isSigned && !(given instanceof Uint32Array));
}

function firstChanged(given: ArrayLike<number>, copy: ArrayLike<number>): number {
  for (let at = 0; at < given.length; at++) if (copy[at] !== given[at]) return at;
  return -1;
}

function copyNumbers(given: unknown[], copy: Record<number, number>, path: string): number {
  for (let at = 0; at < given.length; at++) {
    const item = given[at];
    const value = typeof item === 'number' ? item : decodeValue(item, path);
    copy[at] = typeof value === 'number' ? value : 0;
    if (copy[at] !== value) return at;
  }
  return -1;
}

export function readFinite(json: unknown, path: string, length?: number): Float64Array {
  const expected = 'a finite number';
  const numbers = readTyped(Float64Array, json, path, expected, length);
  const at = Math.max(numbers.indexOf(Infinity), numbers.indexOf(-Infinity));
  if (at >= 0) throw invalidModel(`${path}[${at}]`, expected, numbers[at]);
  return numbers;
}

export const EXPECTED = {
  left: '0 at a leaf, or else the first of two later nodes with no other parent (no cycle)',
  setStart: 'the start of a whole set in a category split, or else -1',
  missingLeft: '0 or 1',
  sets: 'a 32-bit word',
};

export const expectedFeature = ({ length }: FeatureTypes): string =>
  `-1 or a feature below ${length}`;

/** Returns the tree if its indices all lead where they should. */
export function checkTree(tree: Tree, path: string, features: FeatureTypes): Tree {
  const { feature, left, setStart, sets, missingLeft, sparse } = tree;
  const size = feature.length;
  const refuse = (name: keyof typeof EXPECTED, node: number): never => {
    throw invalidModel(`${path}.${name}[${node}]`, EXPECTED[name], tree[name][node]);
  };
  const hasParent = allocate(Uint8Array, size);
  for (let node = 0; node < size; node++) {
    const tested = feature[node];
    const child = left[node];
    const start = setStart[node];
    if (tested < LEAF || tested >= features.length)
      throw invalidModel(`${path}.feature[${node}]`, expectedFeature(features), tested);
    if (missingLeft[node] > 1) refuse('missingLeft', node);
    if (tested === LEAF) {
      if (child !== 0) refuse('left', node);
    } else {
      if (child <= node || child >= size - 1 || hasParent[child] | hasParent[child + 1])
        refuse('left', node);
      hasParent[child] = hasParent[child + 1] = 1;
    }
    if (tested === LEAF || features[tested].type !== 'category') {
      if (start !== NO_SET) refuse('setStart', node);
    } else if (!(sets[start] > 0 && start + setWords(sets[start]) <= sets.length))
      refuse('setStart', node);
  }
  if (!sparse) return tree;
  const { start, output, width } = sparse;
  for (let node = 0; node < size; node++) {
    let isSound =
      start[node] >= 0 && start[node] <= start[node + 1] && start[node + 1] <= output.length;
    for (let at = start[node], last = -1; isSound && at < start[node + 1]; last = output[at++])
      isSound = output[at] > last && output[at] < width;
    if (!isSound)
      throw invalidModel(
        `the outputs of node ${node} of ${path}`,
        `ascending below ${width}`,
        output,
      );
  }
  return tree;
}

export function writeTree({ sparse, ...arrays }: Tree): Omit<Tree, 'sparse'> {
  return { ...arrays, ...(sparse && { valueStart: sparse.start, valueOutput: sparse.output }) };
}

export function readTree(json: unknown, path: string, width: number, features: FeatureTypes): Tree {
  const saved = readRecord(json, path);
  const integers = (name: string, expected: string, length?: number): Int32Array =>
    readTyped(Int32Array, saved[name], `${path}.${name}`, expected, length);
  const feature = integers('feature', expectedFeature(features));
  const size = feature.length;
  if (size === 0) throw invalidModel(`${path}.feature`, 'an array with a root', saved.feature);
  const numbers = (name: string): Float64Array =>
    readTyped(Float64Array, saved[name], `${path}.${name}`, 'a number', size);
  const sparse = width > 1 &&
    saved.valueStart !== undefined && {
      width,
      start: integers('valueStart', 'an index', size + 1),
      output: integers('valueOutput', 'an output'),
    };
  const tree = {
    feature,
    left: integers('left', EXPECTED.left, size),
    threshold: numbers('threshold'),
    missingLeft: readTyped(
      Uint8Array,
      saved.missingLeft,
      `${path}.missingLeft`,
      EXPECTED.missingLeft,
      size,
    ),
    setStart: integers('setStart', EXPECTED.setStart, size),
    value: readFinite(saved.value, `${path}.value`, sparse ? sparse.output.length : size * width),
    count: readFinite(saved.count, `${path}.count`, size),
    weight: readFinite(saved.weight, `${path}.weight`, size),
    gain: numbers('gain'),
    sets: readTyped(Uint32Array, saved.sets, `${path}.sets`, EXPECTED.sets),
    ...(sparse && { sparse }),
  };
  return checkTree(tree, path, features);
}

/** The features that the trees inside a part of a saved model test, given those of the part around it. */
export function featuresWithin(part: Record<string, unknown>, outer: unknown): unknown {
  if (part.format) return part.features;
  return Array.isArray(part.lookups) && Array.isArray(outer)
    ? [...outer, ...part.lookups.map(() => ({}))]
    : outer;
}
