// WGSL structs, declared once for both sides: shaders get their text, and the host gets their offsets.
import { clamp, roundUp } from '../../core/math.js';

/** A WGSL type. Its size and alignment are in 32-bit words. */
interface Type {
  readonly name: string;
  readonly words: number;
  readonly align: number;
}

export interface Struct<Field extends string> extends Type {
  readonly declaration: string;
  /** Each field's offset in words. */
  readonly at: Readonly<Record<Field, number>>;
  /** Lays out a value of the struct, whose fields must all be `u32` or `f32`. */
  pack(values: Record<Field, number | boolean>): Uint32Array;
}

export const u32: Type = { name: 'u32', words: 1, align: 1 };
export const f32: Type = { name: 'f32', words: 1, align: 1 };
export const atomic: Type = { name: 'atomic<u32>', words: 1, align: 1 };
export const vec2u: Type = { name: 'vec2u', words: 2, align: 2 };
export const vec2f: Type = { name: 'vec2f', words: 2, align: 2 };

/** With no length, the array takes the rest of its buffer. */
export function array({ name, words, align }: Type, length?: number): Type {
  return {
    name: length ? `array<${name}, ${length}>` : `array<${name}>`,
    words: words * (length ?? 0),
    align,
  };
}

/** WGSL need not honour infinities, so the largest float32 stands in for them. */
const MAX_FLOAT = 3.4e38;

function floatBits(value: number): number {
  return new Uint32Array(Float32Array.of(clamp(value, -MAX_FLOAT, MAX_FLOAT)).buffer)[0];
}

export function struct<Field extends string>(
  name: string,
  fields: Record<Field, Type>,
): Struct<Field> {
  const entries = Object.entries(fields) as [Field, Type][];
  const at = {} as Record<Field, number>;
  let end = 0;
  for (const [field, type] of entries) {
    at[field] = roundUp(end, type.align);
    end = at[field] + type.words;
  }
  const align = Math.max(...entries.map(([, type]) => type.align));
  const members = entries.map(([field, type]) => `${field}: ${type.name}`);
  return {
    name,
    words: roundUp(end, align),
    align,
    at,
    declaration: `struct ${name} { ${members.join(', ')} }\n`,
    pack: (values) =>
      Uint32Array.from(entries, ([field, type]) => {
        const value = Number(values[field]);
        return type === f32 ? floatBits(value) : Math.min(value, 2 ** 32 - 1);
      }),
  };
}
