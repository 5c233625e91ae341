// Evaluates an ONNX graph symbolically, to find the trees, link and classes behind its outputs.
import { show } from '../../core/errors.js';
import type { Label } from '../../data/types.js';
import { LINKS, type LinkName } from '../../loss/link.js';
import {
  Attributes,
  invalid,
  tensorLabels,
  tensorNumbers,
  tensorSize,
  unsupported,
} from './attributes.js';
import { findLink, isLinkOperator } from './links.js';
import { DataType, type GraphProto, ML_DOMAIN, type NodeProto, type TensorProto } from './proto.js';
import { ENSEMBLE_READERS, type Ensemble } from './read-ensemble.js';

export interface GraphModel extends Ensemble {
  /** Whether the trees see their input rounded to float32. */
  readonly float32: boolean;
  /** The number of input columns, if the graph declares it. */
  readonly columns?: number;
  /** The factor that multiplies the raw outputs before the link. */
  readonly factor?: number;
}

/** The [rows, width] tensor link(factor · the trees' raw outputs). */
interface Scores {
  readonly kind: 'scores';
  readonly link: LinkName;
  readonly factor: number;
  readonly width: number;
  /** The class of each column, if a ZipMap names the columns. */
  readonly classes?: readonly Label[];
}

/** What a named value in the graph stands for. */
type Value =
  | { readonly kind: 'rows'; readonly float32: boolean }
  | { readonly kind: 'constant'; readonly tensor: TensorProto }
  | Scores
  /** Each row's class with the highest score in `of`. */
  | { readonly kind: 'label'; readonly classes: readonly Label[]; readonly of: Scores }
  | { readonly kind: 'classes'; readonly classes: readonly Label[] };

/** Returns an operator's first output, or a falsy value if this use of it is not supported. */
type Operator = (inputs: readonly Value[], attributes: Attributes) => Value | false | undefined;

function isRaw(value: Value): value is Scores & { link: 'identity' } {
  return value.kind === 'scores' && value.link === 'identity';
}

function withLink(raw: Scores, link: LinkName): Scores {
  return { kind: 'scores', link, factor: raw.factor, width: LINKS[link].width(raw.width) };
}

function sameList(a: readonly Label[], b: readonly Label[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

function isConstant(value: Value | undefined, ...numbers: number[]): boolean {
  return value?.kind === 'constant' && sameList(tensorNumbers(value.tensor), numbers);
}

function isClassAxis(attributes: Attributes, defaultAxis: number): boolean {
  return Math.abs(attributes.int('axis', defaultAxis)) === 1;
}

function relabelled(value: Value, rename: (label: Label) => Label | undefined): Value | false {
  if (value.kind !== 'constant' && value.kind !== 'label') return false;
  const from = value.kind === 'constant' ? tensorLabels(value.tensor) : value.classes;
  const classes = from.map((label) => rename(label) ?? invalid(`class ${show(label)} has no name`));
  return value.kind === 'label' ? { ...value, classes } : { kind: 'classes', classes };
}

const OPERATORS = new Map<string, Operator>(
  Object.entries({
    Identity: ([value]) => value,
    Cast([value], attributes) {
      const to = attributes.int('to', 0);
      // `saturate` affects only casts to 8-bit floats.
      attributes.skip('saturate');
      if (value.kind === 'label')
        return to === DataType.INT64 && value.classes.every(Number.isInteger) && value;
      if (to !== DataType.FLOAT && to !== DataType.DOUBLE) return false;
      if (value.kind !== 'rows') return value.kind === 'scores' && value;
      return { kind: 'rows', float32: value.float32 || to === DataType.FLOAT };
    },
    Reshape([value, shape]) {
      if (value.kind === 'label')
        return (isConstant(shape, -1) || isConstant(shape, -1, 1)) && value;
      return value.kind === 'scores' && isConstant(shape, -1, value.width) && value;
    },
    Softmax: ([value], attributes) =>
      isClassAxis(attributes, 1) && isRaw(value) && withLink(value, 'softmax'),
    Mul([value, by]) {
      if (!isRaw(value) || by?.kind !== 'constant' || tensorSize(by.tensor) !== 1) return false;
      const [factor] = tensorNumbers(by.tensor);
      return factor > 0 && { ...value, factor: value.factor * factor };
    },
    ArgMax([value], attributes) {
      attributes.skip('keepdims');
      if (!isClassAxis(attributes, 0) || attributes.int('select_last_index', 0) !== 0) return false;
      if (value.kind !== 'scores') return false;
      const classes = Array.from({ length: value.width }, (_, index) => index);
      return { kind: 'label', classes, of: value };
    },
    Gather([list, value], attributes) {
      if (list.kind !== 'constant' || list.tensor.dims?.length !== 1) return false;
      if (value?.kind !== 'label' || attributes.int('axis', 0) !== 0) return false;
      const labels = tensorLabels(list.tensor);
      return relabelled(value, (index) => labels[Number(index)]);
    },
    [`${ML_DOMAIN}.LabelEncoder`]([value], attributes) {
      const keys = attributes.labels('keys');
      const labels = attributes.labels('values', keys.length);
      // Every class must be among the keys, so no default applies.
      attributes.skip('default_string', 'default_int64', 'default_float');
      const names = new Map(keys.map((key, index) => [key, labels[index]]));
      return relabelled(value, (label) => names.get(label));
    },
    [`${ML_DOMAIN}.ZipMap`]([value], attributes) {
      if (value.kind !== 'scores') return false;
      return { ...value, classes: attributes.labels('classlabels', value.width) };
    },
  } satisfies Record<string, Operator>),
);

const FLOAT32_INPUTS = [DataType.FLOAT, DataType.INT32, DataType.INT64];

/** Links that do not change which of a row's outputs is the largest. */
const ORDER_PRESERVING: readonly LinkName[] = ['softmax', 'sigmoid', 'exponential'];

function agrees(value: Value, scores: Scores): boolean {
  if (value.kind === 'scores') return value.link === scores.link && value.factor === scores.factor;
  if (value.kind !== 'label') return true;
  return (
    value.of.link === scores.link || (isRaw(value.of) && ORDER_PRESERVING.includes(scores.link))
  );
}

/** Reads the link and the classes, on which all of the graph's outputs must agree. */
function readOutputs(outputs: [name: string, value: Value][]): Partial<GraphModel> {
  const values = outputs.map(([, value]) => value);
  const scores =
    values.find((value) => value.kind === 'scores') ??
    values.find((value) => value.kind === 'label')?.of;
  let classes: readonly Label[] | undefined;
  for (const [name, value] of outputs) {
    if (value.kind === 'rows' || value.kind === 'constant')
      unsupported(`the output ${show(name)}, which is neither scores nor labels`);
    classes ??= value.classes;
    if (
      (scores && !agrees(value, scores)) ||
      (value.classes && !sameList(value.classes, classes ?? []))
    )
      unsupported(`the output ${show(name)}, which disagrees with another`);
  }
  if (!scores) return invalid('no output comes from the trees');
  return { link: scores.link, factor: scores.factor, classes };
}

function readerOf({ domain, opType = '' }: NodeProto): ReturnType<typeof ENSEMBLE_READERS.get> {
  return domain === ML_DOMAIN ? ENSEMBLE_READERS.get(opType) : undefined;
}

function operatorName({ domain, opType = '' }: NodeProto): string {
  return domain && domain !== 'ai.onnx' ? `${domain}.${opType}` : opType;
}

/** Reads the model in a graph. `reserve` gets the length of each list read or made, to limit it. */
export function readGraph(graph: GraphProto, reserve: (numbers: number) => void): GraphModel {
  const { nodes = [], initializers = [], inputs = [], outputs = [] } = graph;
  const unknown = [...new Set(nodes.filter((node) => !readerOf(node)).map(operatorName))].filter(
    (name) => !OPERATORS.has(name) && !isLinkOperator(name),
  );
  if (unknown.length > 0) {
    const names = unknown.slice(0, 5).map(show).join(', ');
    unsupported(`the operator ${names}`, 'Convert one tree model alone, with no pipeline.');
  }
  const ensembles = nodes.filter(readerOf).length;
  if (ensembles !== 1) unsupported(`a graph of ${ensembles} tree-ensemble operators`);

  const values = new Map<string | undefined, Value>();
  for (const tensor of initializers) values.set(tensor.name, { kind: 'constant', tensor });
  const dataInputs = inputs.filter(({ name }) => !values.has(name));
  if (dataInputs.length !== 1) unsupported(`a graph of ${dataInputs.length} inputs`);
  const { dataType = 0, shape } = dataInputs[0].type?.tensor ?? {};
  if (dataType !== DataType.DOUBLE && !FLOAT32_INPUTS.includes(dataType))
    unsupported(`an input of data type ${dataType}`);
  values.set(dataInputs[0].name, { kind: 'rows', float32: dataType !== DataType.DOUBLE });
  const lookUp = (name: string | undefined): Value =>
    values.get(name) ??
    unsupported(`the value ${show(name)}, which comes from no supported operator`);

  const constant = (name: string): TensorProto | undefined => {
    const value = values.get(name);
    return value?.kind === 'constant' ? value.tensor : undefined;
  };

  let model: GraphModel | undefined;
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at];
    const given = (node.inputs ?? [undefined]).map(lookUp);
    for (const value of given) if (value.kind === 'constant') reserve(tensorSize(value.tensor));
    const found = isRaw(given[0]) && findLink(nodes, at, given[0].width, constant);
    if (found && isRaw(given[0])) {
      reserve(given[0].width);
      at += found.length - 1;
      values.set(nodes[at].outputs?.[0], withLink(given[0], found.link));
      continue;
    }
    const attributes = new Attributes(node);
    const read = readerOf(node);
    const results: Value[] = [];
    if (read && given[0].kind === 'rows') {
      model = { ...read(attributes), float32: given[0].float32 };
      const { link, classes } = model;
      const scores = withLink(
        { kind: 'scores', link: 'identity', factor: 1, width: model.width },
        link,
      );
      if (classes) results.push({ kind: 'label', classes, of: scores });
      results.push(scores);
    } else {
      const result = OPERATORS.get(operatorName(node))?.(given, attributes);
      results.push(result || unsupported(`this use of the operator ${node.opType}`));
    }
    attributes.refuseUnread();
    for (const [index, result] of results.entries()) {
      if ('width' in result) reserve(result.width);
      else if ('classes' in result) reserve(result.classes.length);
      values.set(node.outputs?.[index], result);
    }
  }
  if (!model) return invalid('there are no trees');
  const named = outputs.map(({ name = '' }): [string, Value] => [name, lookUp(name)]);
  return { ...model, ...readOutputs(named), columns: shape?.dims?.at(-1)?.size };
}
