// Encodes and decodes the fields of onnx.proto that tree ensembles use. The schemas are written out
// here because protobufjs's reflection needs `eval`.
import protobuf from 'protobufjs/minimal.js';
import { EnsembleError, messageOf } from '../../core/errors.js';

export const ML_DOMAIN = 'ai.onnx.ml';
export const DataType = { FLOAT: 1, UINT8: 2, INT32: 6, INT64: 7, STRING: 8, DOUBLE: 11 };
export const AttributeType = {
  FLOAT: 1,
  INT: 2,
  STRING: 3,
  TENSOR: 4,
  FLOATS: 6,
  INTS: 7,
  STRINGS: 8,
};

export interface TensorProto {
  name?: string;
  dims?: number[];
  dataType?: number;
  floats?: number[];
  int32s?: number[];
  strings?: string[];
  int64s?: number[];
  raw?: Uint8Array;
  doubles?: number[];
}

export interface AttributeProto {
  name?: string;
  type?: number;
  float?: number;
  int?: number;
  string?: string;
  tensor?: TensorProto;
  floats?: number[];
  ints?: number[];
  strings?: string[];
}

export interface NodeProto {
  inputs?: string[];
  outputs?: string[];
  opType?: string;
  attributes?: AttributeProto[];
  domain?: string;
}

export interface ValueInfoProto {
  name?: string;
  type?: { tensor?: { dataType?: number; shape?: { dims?: { size?: number; name?: string }[] } } };
}

export interface GraphProto {
  name?: string;
  nodes?: NodeProto[];
  initializers?: TensorProto[];
  inputs?: ValueInfoProto[];
  outputs?: ValueInfoProto[];
}

export interface ModelProto {
  irVersion?: number;
  producer?: string;
  graph?: GraphProto;
  opsets?: { domain?: string; version?: number }[];
  metadata?: { key?: string; value?: string }[];
}

type Kind = 'int64' | 'float' | 'double' | 'string' | 'bytes' | Schema;
/** A message's fields, keyed by their protobuf field numbers. */
interface Schema {
  readonly [field: number]: readonly [name: string, kind: Kind, repeated?: true];
}

const TENSOR: Schema = {
  1: ['dims', 'int64', true],
  2: ['dataType', 'int64'],
  4: ['floats', 'float', true],
  5: ['int32s', 'int64', true],
  6: ['strings', 'string', true],
  7: ['int64s', 'int64', true],
  8: ['name', 'string'],
  9: ['raw', 'bytes'],
  10: ['doubles', 'double', true],
};
const ATTRIBUTE: Schema = {
  1: ['name', 'string'],
  2: ['float', 'float'],
  3: ['int', 'int64'],
  4: ['string', 'string'],
  5: ['tensor', TENSOR],
  7: ['floats', 'float', true],
  8: ['ints', 'int64', true],
  9: ['strings', 'string', true],
  20: ['type', 'int64'],
};
const NODE: Schema = {
  1: ['inputs', 'string', true],
  2: ['outputs', 'string', true],
  4: ['opType', 'string'],
  5: ['attributes', ATTRIBUTE, true],
  7: ['domain', 'string'],
};
const SHAPE: Schema = { 1: ['dims', { 1: ['size', 'int64'], 2: ['name', 'string'] }, true] };
const VALUE_INFO: Schema = {
  1: ['name', 'string'],
  2: ['type', { 1: ['tensor', { 1: ['dataType', 'int64'], 2: ['shape', SHAPE] }] }],
};
const GRAPH: Schema = {
  1: ['nodes', NODE, true],
  2: ['name', 'string'],
  5: ['initializers', TENSOR, true],
  11: ['inputs', VALUE_INFO, true],
  12: ['outputs', VALUE_INFO, true],
};
const MODEL: Schema = {
  1: ['irVersion', 'int64'],
  2: ['producer', 'string'],
  7: ['graph', GRAPH],
  8: ['opsets', { 1: ['domain', 'string'], 2: ['version', 'int64'] }, true],
  14: ['metadata', { 1: ['key', 'string'], 2: ['value', 'string'] }, true],
};

/** The protobuf wire type of strings, bytes, nested messages and packed lists. */
const DELIMITED = 2;

function wireType(kind: Kind): number {
  return kind === 'int64' ? 0 : kind === 'double' ? 1 : kind === 'float' ? 5 : DELIMITED;
}

function write(writer: protobuf.Writer, schema: Schema, message: object): protobuf.Writer {
  for (const [field, [name, kind, repeated]] of Object.entries(schema) as [string, Schema[0]][]) {
    const value = Reflect.get(message, name);
    if (value === undefined) continue;
    const packed = repeated && wireType(kind) !== DELIMITED;
    if (packed) writer.uint32(Number(field) * 8 + DELIMITED).fork();
    for (const item of repeated ? value : [value]) {
      if (!packed) writer.uint32(Number(field) * 8 + wireType(kind));
      if (typeof kind === 'string') writer[kind](item as never);
      else write(writer.fork(), kind, item).ldelim();
    }
    if (packed) writer.ldelim();
  }
  return writer;
}

function readValue(reader: protobuf.Reader, kind: Kind): unknown {
  if (typeof kind !== 'string') return read(reader.bytes(), kind);
  return kind === 'int64' ? protobuf.util.LongBits.from(reader.int64()).toNumber() : reader[kind]();
}

function read(bytes: Uint8Array, schema: Schema): object {
  const reader = new protobuf.Reader(bytes);
  const message: Record<string, unknown> = {};
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (!schema[tag >>> 3]) {
      reader.skipType(tag & 7);
      continue;
    }
    const [name, kind, repeated] = schema[tag >>> 3];
    if (repeated) message[name] ??= [];
    const list = message[name] as unknown[];
    if ((tag & 7) === wireType(kind)) {
      if (repeated) list.push(readValue(reader, kind));
      else message[name] = readValue(reader, kind);
    } else if (repeated && (tag & 7) === DELIMITED) {
      const packed = new protobuf.Reader(reader.bytes());
      while (packed.pos < packed.len) list.push(readValue(packed, kind));
    } else throw new Error(`field ${name} has wire type ${tag & 7}`);
  }
  return message;
}

export function encodeModel(model: ModelProto): Uint8Array<ArrayBuffer> {
  // Copy the result, which may be a view of protobufjs's shared buffer pool.
  return new Uint8Array(write(new protobuf.Writer(), MODEL, model).finish());
}

export function decodeModel(bytes: Uint8Array): ModelProto {
  try {
    return read(bytes, MODEL);
  } catch (cause) {
    const message = `This is not a whole ONNX model, and may have been cut short: ${messageOf(cause)}`;
    throw new EnsembleError('INVALID_MODEL', message, { cause });
  }
}
