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
import { DataType, type GraphProto, ML_DOMAIN, type NodeProto, type TensorProto } from './proto.js';
import { ENSEMBLE_READERS, type Ensemble } from './read-ensemble.js';

export interface Reading extends Ensemble {
  /** Whether the trees see their input rounded to float32. */
  readonly float32: boolean;
  /** Of the input, if it says. */
  readonly columns?: number;
}

interface Scores {
  readonly kind: 'scores';
  readonly link: LinkName;
  readonly width: number;
  /** The names of the columns, if they have any. */
  readonly classes?: readonly Label[];
}

type Value =
  | { readonly kind: 'rows'; readonly float32: boolean }
  | { readonly kind: 'constant'; readonly tensor: TensorProto }
  | Scores
  /** [-s, s] for a single score s. */
  | { readonly kind: 'opposites' }
  /** The class with the highest score or, for `'classes'`, all of them. */
  | { readonly kind: 'label' | 'classes'; readonly classes: readonly Label[] };

/** The first output, or nothing if this use of the operator is not one that a model can hold. */
type Operator = (inputs: readonly Value[], attributes: Attributes) => Value | false | undefined;

function isRaw(value: Value): value is Scores {
  return value.kind === 'scores' && value.link === 'identity';
}

function linked(value: Value, link: LinkName): Value | false {
  return isRaw(value) && { kind: 'scores', link, width: LINKS[link].width(value.width) };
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
  return { kind: value.kind === 'label' ? 'label' : 'classes', classes };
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
    Exp: ([value]) => linked(value, 'exponential'),
    Softmax: ([value], attributes) => alongRow(attributes, 1) && linked(value, 'softmax'),
    Mul: ([value, by]) =>
      isRaw(value) &&
      value.width === 1 &&
      by?.kind === 'constant' &&
      by.tensor.dims?.at(-1) === 2 &&
      holds(by, -1, 1) && { kind: 'opposites' },
    Sigmoid: ([value]) =>
      value.kind === 'opposites' && { kind: 'scores', link: 'logistic', width: 2 },
    TopK: ([value, count], attributes) =>
      alongRow(attributes, -1) &&
      attributes.int('largest', 1) === 0 &&
      attributes.int('sorted', 1) === 1 &&
      isRaw(value) &&
      holds(count, value.width) &&
      linked(value, 'sorted'),
    ArgMax([value], attributes) {
      attributes.skip('keepdims');
      if (!alongRow(attributes, 0) || attributes.int('select_last_index', 0) !== 0) return false;
      // The other links keep the order of the scores.
      if (value.kind !== 'scores' || value.link === 'sorted') return false;
      return { kind: 'label', classes: Array.from({ length: value.width }, (_, index) => index) };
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

/** The one link and the one list of classes on which all of the graph's outputs agree. */
function readOutputs(outputs: [name: string, value: Value][], own: LinkName): Partial<Reading> {
  let link: LinkName | undefined;
  let classes: readonly Label[] | undefined;
  for (const [name, value] of outputs) {
    if (value.kind !== 'scores' && value.kind !== 'label' && value.kind !== 'classes')
      unsupported(`the output ${show(name)}, which is neither scores nor labels`);
    if (value.kind === 'scores') link ??= value.link;
    classes ??= value.classes;
    if (
      (value.kind === 'scores' && value.link !== link) ||
      (value.classes && !sameList(value.classes, classes ?? []))
    )
      unsupported(`the output ${show(name)}, which disagrees with an earlier one`);
  }
  if (!outputs.some(([, { kind }]) => kind === 'scores' || kind === 'label'))
    invalid('no output comes from the trees');
  return { link: link ?? own, classes };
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
  const unknown = nodes.filter((node) => !readerOf(node) && !OPERATORS.has(operatorName(node)));
  if (unknown.length > 0) {
    const names = [...new Set(unknown.map(operatorName))].slice(0, 5).map(show).join(', ');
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

  let reading: Reading | undefined;
  for (const node of nodes) {
    const attributes = new Attributes(node);
    const given = (node.inputs ?? [undefined]).map(lookUp);
    for (const value of given) if (value.kind === 'constant') reserve(tensorSize(value.tensor));
    const read = readerOf(node);
    const results: Value[] = [];
    if (read && given[0].kind === 'rows') {
      reading = { ...read(attributes), float32: given[0].float32 };
      const { link, classes } = reading;
      if (classes) results.push({ kind: 'label', classes });
      results.push({ kind: 'scores', link, width: LINKS[link].width(reading.width) });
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
  return { ...reading, ...readOutputs(named, reading.link), columns: shape?.dims?.at(-1)?.size };
}
