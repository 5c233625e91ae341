// Follows a graph from its input to its outputs, working out what each value in it stands for.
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

export interface Reading extends Ensemble {
  /** Whether the trees see their input rounded to float32. */
  readonly float32: boolean;
  /** Of the input, if it says. */
  readonly columns?: number;
  /** What the raw outputs are multiplied by before the link. */
  readonly factor?: number;
}

interface Scores {
  readonly kind: 'scores';
  readonly link: LinkName;
  readonly factor: number;
  readonly width: number;
  /** The names of the columns, if they have any. */
  readonly classes?: readonly Label[];
}

type Value =
  | { readonly kind: 'rows'; readonly float32: boolean }
  | { readonly kind: 'constant'; readonly tensor: TensorProto }
  | Scores
  /** The class with the highest of some scores. */
  | { readonly kind: 'label'; readonly classes: readonly Label[]; readonly of: Scores }
  | { readonly kind: 'classes'; readonly classes: readonly Label[] };

/** The first output, or nothing if this use of the operator is not one that a model can hold. */
type Operator = (inputs: readonly Value[], attributes: Attributes) => Value | false | undefined;

function isRaw(value: Value): value is Scores & { link: 'identity' } {
  return value.kind === 'scores' && value.link === 'identity';
}

function linked(raw: Scores, link: LinkName): Scores {
  return { kind: 'scores', link, factor: raw.factor, width: LINKS[link].width(raw.width) };
}

function sameList(a: readonly Label[], b: readonly Label[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

function holds(value: Value | undefined, ...numbers: number[]): boolean {
  return value?.kind === 'constant' && sameList(tensorNumbers(value.tensor), numbers);
}

function alongRow(attributes: Attributes, otherwise: number): boolean {
  return Math.abs(attributes.int('axis', otherwise)) === 1;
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
      // For 8-bit floats only.
      attributes.skip('saturate');
      if (value.kind === 'label')
        return to === DataType.INT64 && value.classes.every(Number.isInteger) && value;
      if (to !== DataType.FLOAT && to !== DataType.DOUBLE) return false;
      if (value.kind !== 'rows') return value.kind === 'scores' && value;
      return { kind: 'rows', float32: value.float32 || to === DataType.FLOAT };
    },
    Reshape([value, shape]) {
      if (value.kind === 'label') return (holds(shape, -1) || holds(shape, -1, 1)) && value;
      return value.kind === 'scores' && holds(shape, -1, value.width) && value;
    },
    Softmax: ([value], attributes) =>
      alongRow(attributes, 1) && isRaw(value) && linked(value, 'softmax'),
    Mul([value, by]) {
      if (!isRaw(value) || by?.kind !== 'constant' || tensorSize(by.tensor) !== 1) return false;
      const [factor] = tensorNumbers(by.tensor);
      return factor > 0 && { ...value, factor: value.factor * factor };
    },
    ArgMax([value], attributes) {
      attributes.skip('keepdims');
      if (!alongRow(attributes, 0) || attributes.int('select_last_index', 0) !== 0) return false;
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

/** Links under which the highest raw output stays the highest. */
const INCREASING: readonly LinkName[] = ['softmax', 'sigmoid', 'exponential'];

function agrees(value: Value, scores: Scores): boolean {
  if (value.kind === 'scores') return value.link === scores.link && value.factor === scores.factor;
  if (value.kind !== 'label') return true;
  return value.of.link === scores.link || (isRaw(value.of) && INCREASING.includes(scores.link));
}

/** The one link and the one list of classes on which all of the graph's outputs agree. */
function readOutputs(outputs: [name: string, value: Value][]): Partial<Reading> {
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

/** `reserve` is told the length of each list that an operator reads or makes. */
export function readGraph(graph: GraphProto, reserve: (numbers: number) => void): Reading {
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
  const fed = inputs.filter(({ name }) => !values.has(name));
  if (fed.length !== 1) unsupported(`a graph of ${fed.length} inputs`);
  const { dataType = 0, shape } = fed[0].type?.tensor ?? {};
  if (dataType !== DataType.DOUBLE && !FLOAT32_INPUTS.includes(dataType))
    unsupported(`an input of data type ${dataType}`);
  values.set(fed[0].name, { kind: 'rows', float32: dataType !== DataType.DOUBLE });
  const lookUp = (name: string | undefined): Value =>
    values.get(name) ??
    unsupported(`the value ${show(name)}, which comes from no supported operator`);

  const constant = (name: string): TensorProto | undefined => {
    const value = values.get(name);
    return value?.kind === 'constant' ? value.tensor : undefined;
  };

  let reading: Reading | undefined;
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at];
    const given = (node.inputs ?? [undefined]).map(lookUp);
    for (const value of given) if (value.kind === 'constant') reserve(tensorSize(value.tensor));
    const found = isRaw(given[0]) && findLink(nodes, at, given[0].width, constant);
    if (found && isRaw(given[0])) {
      reserve(given[0].width);
      at += found.length - 1;
      values.set(nodes[at].outputs?.[0], linked(given[0], found.link));
      continue;
    }
    const attributes = new Attributes(node);
    const read = readerOf(node);
    const results: Value[] = [];
    if (read && given[0].kind === 'rows') {
      reading = { ...read(attributes), float32: given[0].float32 };
      const { link, classes } = reading;
      const scores = linked(
        { kind: 'scores', link: 'identity', factor: 1, width: reading.width },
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
  if (!reading) return invalid('there are no trees');
  const named = outputs.map(({ name = '' }): [string, Value] => [name, lookUp(name)]);
  return { ...reading, ...readOutputs(named), columns: shape?.dims?.at(-1)?.size };
}
