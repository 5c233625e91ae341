import * as ort from 'onnxruntime-web';
import { AttributeType, DataType, encodeModel, ML_DOMAIN } from '../../src/interop/onnx/proto.js';

ort.env.wasm.numThreads = 1;
ort.env.logLevel = 'error';

/** Each output of onnxruntime for a Matrix, as a flat array. */
export async function runOnnx(bytes, { data, shape }) {
  const session = await ort.InferenceSession.create(bytes, { logSeverityLevel: 3 });
  const input = new ort.Tensor(data, shape);
  const results = await session.run({ [session.inputNames[0]]: input });
  await session.release();
  return Object.fromEntries(Object.entries(results).map(([name, { data }]) => [name, [...data]]));
}

/** The largest difference, relative for values above 1. */
export function gap(actual, expected) {
  if (actual.length !== expected.length) return Infinity;
  return Array.from(expected).reduce(
    (worst, value, i) =>
      Math.max(worst, Math.abs(actual[i] - value) / Math.max(1, Math.abs(value))),
    0,
  );
}

export function tensorOf(type, values, name) {
  const field = { FLOAT: 'floats', DOUBLE: 'doubles', UINT8: 'int32s', INT64: 'int64s' }[type];
  return { name, dataType: DataType[type], dims: [values.length], [field]: values };
}

function attributeOf([name, value]) {
  if (typeof value === 'number') return { name, type: AttributeType.INT, int: value };
  if (typeof value === 'string') return { name, type: AttributeType.STRING, string: value };
  if (value.dataType) return { name, type: AttributeType.TENSOR, tensor: value };
  if (typeof value[0] === 'string') return { name, type: AttributeType.STRINGS, strings: value };
  return /(values|weights)$/.test(name)
    ? { name, type: AttributeType.FLOATS, floats: value }
    : { name, type: AttributeType.INTS, ints: value };
}

export function nodeOf(opType, inputs, outputs, attributes = {}) {
  const domain = /^(Tree|Label|Zip)/.test(opType) ? ML_DOMAIN : '';
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return { opType, domain, inputs, outputs, attributes: given.map(attributeOf) };
}

/** A file whose input is `x`, of three columns. `outputs` gives each one's data type. */
export function fileOf(
  nodes,
  { outputs = { y: 'FLOAT' }, input = 'FLOAT', opset = 3, constants } = {},
) {
  const typed = (name, type, shape) => ({
    name,
    type: { tensor: { dataType: DataType[type], shape } },
  });
  return encodeModel({
    irVersion: 8,
    opsets: [
      { domain: '', version: 13 },
      { domain: ML_DOMAIN, version: opset },
    ],
    graph: {
      name: 'test',
      nodes,
      initializers: constants,
      inputs: [typed('x', input, { dims: [{ name: 'rows' }, { size: 3 }] })],
      outputs: Object.entries(outputs).map(([name, type]) => typed(name, type)),
    },
  });
}

/** Parents before children. A leaf is `{ votes: [[output, weight], …] }`. */
function flatten(tree) {
  return tree.votes ? [tree] : [tree, ...flatten(tree.yes), ...flatten(tree.no)];
}

/** Nested `{ mode, feature, value, missing, yes, no }` as the attributes of opsets 1 to 3. */
export function attributesById(trees, prefix = 'target') {
  const nodes = trees.flatMap((root, tree) =>
    flatten(root).map((node, id, all) => ({
      ...node,
      tree,
      id,
      yes: all.indexOf(node.yes),
      no: all.indexOf(node.no),
    })),
  );
  const votes = nodes.flatMap(({ votes = [], tree, id }) =>
    votes.map((vote) => [tree, id, ...vote]),
  );
  const column = (key) =>
    nodes.map((node) => (node.votes && key !== 'tree' && key !== 'id' ? 0 : (node[key] ?? 0)));
  return {
    nodes_treeids: column('tree'),
    nodes_nodeids: column('id'),
    nodes_modes: nodes.map(({ mode }) => (mode ? `BRANCH_${mode}` : 'LEAF')),
    nodes_featureids: column('feature'),
    nodes_values: column('value'),
    nodes_missing_value_tracks_true: column('missing'),
    nodes_truenodeids: column('yes'),
    nodes_falsenodeids: column('no'),
    ...Object.fromEntries(
      ['treeids', 'nodeids', 'ids', 'weights'].map((name, at) => [
        `${prefix}_${name}`,
        votes.map((vote) => vote[at]),
      ]),
    ),
  };
}

/** The same for TreeEnsemble, where a leaf has one vote and a `MEMBER` node has a `set`. */
export function attributesByPosition(trees, type = 'FLOAT') {
  const all = trees.flatMap(flatten);
  const branches = all.filter(({ mode }) => mode);
  const leaves = all.filter(({ votes }) => votes);
  const position = (node) => (node.votes ? leaves : branches).indexOf(node);
  const modes = ['LEQ', 'LT', 'GTE', 'GT', 'EQ', 'NEQ', 'MEMBER'];
  const members = branches.flatMap(({ set }) => (set ? [...set, NaN] : []));
  return {
    tree_roots: trees.map(position),
    nodes_modes: tensorOf(
      'UINT8',
      branches.map(({ mode }) => modes.indexOf(mode)),
    ),
    nodes_featureids: branches.map(({ feature }) => feature),
    nodes_splits: tensorOf(
      type,
      branches.map(({ value }) => value ?? 0),
    ),
    nodes_missing_value_tracks_true: branches.map(({ missing }) => missing ?? 0),
    nodes_truenodeids: branches.map(({ yes }) => position(yes)),
    nodes_trueleafs: branches.map(({ yes }) => Number('votes' in yes)),
    nodes_falsenodeids: branches.map(({ no }) => position(no)),
    nodes_falseleafs: branches.map(({ no }) => Number('votes' in no)),
    membership_values: members.length > 0 ? tensorOf(type, members) : undefined,
    leaf_targetids: leaves.map(({ votes }) => votes[0][0]),
    leaf_weights: tensorOf(
      type,
      leaves.map(({ votes }) => votes[0][1]),
    ),
  };
}

/** The float32 or float64 numbers on either side of `value`, and itself. */
export function around(value, Floats = Float32Array) {
  if (value === 0) {
    const least = Floats === Float32Array ? 2 ** -149 : Number.MIN_VALUE;
    return [-least, 0, least];
  }
  const floats = Floats.of(value, value, value);
  const bits = new (Floats === Float32Array ? Int32Array : BigInt64Array)(floats.buffer);
  bits[0]--;
  bits[2]++;
  return [...floats];
}
