// A model has ten short arrays for each tree, and making a buffer for each would take half of the time of
// loading it. So short arrays of one type share a buffer.

const SLAB_BYTES = 2 ** 16;

export interface ArrayType<Typed> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, byteOffset: number, length: number): Typed;
}

const slabs = new Map<unknown, { buffer: ArrayBuffer; used: number }>();

/** Returns an array of zeros. */
export function allocate<Typed>(Type: ArrayType<Typed>, length: number): Typed {
  const bytes = length * Type.BYTES_PER_ELEMENT;
  let slab = slabs.get(Type);
  if (!slab || slab.used + bytes > slab.buffer.byteLength) {
    slab = { buffer: new ArrayBuffer(8 * bytes > SLAB_BYTES ? bytes : SLAB_BYTES), used: 0 };
    slabs.set(Type, slab);
  }
  const array = new Type(slab.buffer, slab.used, length);
  slab.used += bytes;
  if (slab.used === slab.buffer.byteLength) slabs.delete(Type);
  return array;
}
