// Typed access to a node's attributes and to constant tensors.
import { EnsembleError, show } from '../../core/errors.js';
import type { Label } from '../../data/types.js';
import {
  type AttributeProto,
  AttributeType,
  DataType,
  type NodeProto,
  type TensorProto,
} from './proto.js';

export function invalid(problem: string): never {
  throw new EnsembleError('INVALID_MODEL', `In the ONNX model, ${problem}.`);
}

export function unsupported(what: string, advice = ''): never {
  const message = `importOnnx does not support ${what}. ${advice}`;
  throw new EnsembleError('INVALID_MODEL', message.trimEnd());
}

type Layout = readonly [
  field: 'floats' | 'doubles' | 'int32s' | 'int64s',
  bytes: number,
  read: (view: DataView, at: number) => number,
];

/** For each data type, the field that lists a tensor's numbers, and their encoding as raw bytes. */
const LAYOUTS = new Map<number | undefined, Layout>([
  [DataType.FLOAT, ['floats', 4, (view, at) => view.getFloat32(at, true)]],
  [DataType.DOUBLE, ['doubles', 8, (view, at) => view.getFloat64(at, true)]],
  [DataType.UINT8, ['int32s', 1, (view, at) => view.getUint8(at)]],
  [DataType.INT32, ['int32s', 4, (view, at) => view.getInt32(at, true)]],
  [DataType.INT64, ['int64s', 8, (view, at) => Number(view.getBigInt64(at, true))]],
]);

export function tensorSize({ dims = [] }: TensorProto): number {
  return dims.reduce((product, dim) => product * Math.abs(dim), 1);
}

function checkSize<T>(values: T[], tensor: TensorProto, name: string): T[] {
  const size = tensorSize(tensor);
  if (values.length === size) return values;
  return invalid(`tensor ${show(name)} holds ${values.length} values where its shape has ${size}`);
}

export function tensorNumbers(tensor: TensorProto, name = tensor.name ?? ''): number[] {
  const { dataType, raw } = tensor;
  const [field, bytes, read] =
    LAYOUTS.get(dataType) ?? unsupported(`data type ${dataType} for tensor ${show(name)}`);
  if (!raw) return checkSize(tensor[field] ?? [], tensor, name);
  const view = new DataView(raw.buffer, raw.byteOffset, raw.length);
  const length = Math.floor(raw.length / bytes);
  const values = Array.from({ length }, (_, index) => read(view, index * bytes));
  return checkSize(values, tensor, name);
}

export function tensorLabels(tensor: TensorProto): Label[] {
  if (tensor.dataType !== DataType.STRING) return tensorNumbers(tensor);
  return checkSize(tensor.strings ?? [], tensor, tensor.name ?? '');
}

/** A node's attributes. Tracks which were read, so that `refuseUnread` can reject unknown ones. */
export class Attributes {
  readonly operator: string;
  private readonly unread: Map<string | undefined, AttributeProto>;

  constructor({ opType = '', attributes = [] }: NodeProto) {
    this.operator = opType;
    this.unread = new Map(attributes.map((attribute) => [attribute.name, attribute]));
    if (this.unread.size < attributes.length) invalid(`${opType} repeats an attribute`);
  }

  /** Marks attributes as read, when they make no difference to the result. */
  skip(...names: string[]): void {
    for (const name of names) this.unread.delete(name);
  }

  int(name: string, fallback: number): number {
    const attribute = this.take(name, AttributeType.INT);
    return attribute ? (attribute.int ?? 0) : fallback;
  }

  string(name: string, fallback: string): string {
    const attribute = this.take(name, AttributeType.STRING);
    return attribute ? (attribute.string ?? '') : fallback;
  }

  ints(name: string, length?: number): number[] {
    return this.sized(name, this.take(name, AttributeType.INTS)?.ints ?? [], length);
  }

  strings(name: string, length?: number): string[] {
    return this.sized(name, this.take(name, AttributeType.STRINGS)?.strings ?? [], length);
  }

  /** Reads `name` as a list of floats or a tensor, or else the tensor `<name>_as_tensor`. */
  numbers(name: string, length?: number): number[] {
    const { FLOATS, TENSOR } = AttributeType;
    const attribute = this.take(name, FLOATS, TENSOR) ?? this.take(`${name}_as_tensor`, TENSOR);
    const { tensor, floats = [] } = attribute ?? {};
    return this.sized(name, tensor ? tensorNumbers(tensor, name) : floats, length);
  }

  /** Reads `<prefix>_strings` or `<prefix>_int64s`, whichever is present. */
  labels(prefix: string, length?: number): Label[] {
    const strings = this.strings(`${prefix}_strings`);
    const ints = this.ints(`${prefix}_int64s`);
    if (strings.length > 0 && ints.length > 0) invalid(`${prefix} is both strings and integers`);
    return this.sized<Label>(prefix, strings.length > 0 ? strings : ints, length);
  }

  sized<T>(name: string, values: T[], length = values.length): T[] {
    if (values.length === length) return values;
    return invalid(`${name} of ${this.operator} has ${values.length} entries, not ${length}`);
  }

  refuseUnread(): void {
    for (const name of this.unread.keys())
      unsupported(`the attribute ${show(name)} of ${this.operator}`);
  }

  private take(name: string, ...types: number[]): AttributeProto | undefined {
    const attribute = this.unread.get(name);
    this.unread.delete(name);
    if (!attribute || types.includes(attribute.type ?? 0)) return attribute;
    return invalid(`${name} of ${this.operator} has attribute type ${attribute.type}`);
  }
}
