import { outOfMemory } from '../../core/errors.js';
import { roundUp } from '../../core/math.js';
import { MAX_PAGES } from './platform.js';
import { CONTROL_WORDS, PAGE_BYTES } from './task-queue.js';

/** A kernel's struct: its size, and each field's offset and type. */
export interface Layout<Field extends string> {
  readonly size: number;
  readonly fields: Readonly<Record<Field, readonly [offset: number, type: 'u32' | 'f64']>>;
}

export const HEAP_BYTES = MAX_PAGES * PAGE_BYTES;
export const CACHE_LINE = 64;

/** A stack allocator over WebAssembly memory. Allocated bytes are not zeroed. */
export class Heap {
  readonly memory: WebAssembly.Memory;
  private readonly onGrow: () => void;
  /** The next free address. Restoring an earlier value frees everything allocated since. */
  top = CONTROL_WORDS * 4;
  /** The highest address that has been reserved. */
  peak = 0;
  /** Views of all memory. They are replaced when it grows, so read them after allocating. */
  u8!: Uint8Array;
  u32!: Uint32Array;
  f32!: Float32Array;
  f64!: Float64Array;

  constructor(memory: WebAssembly.Memory, onGrow: () => void) {
    this.memory = memory;
    this.onGrow = onGrow;
    this.refresh();
  }

  /** Makes room for `bytes` more, or throws with the size that the job needs. */
  reserve(bytes: number): void {
    // Kernels may read a vector past the end of an array.
    const needed = this.top + bytes + CACHE_LINE;
    const have = this.u8.length;
    this.peak = Math.max(this.peak, needed);
    if (needed <= have) return;
    if (needed > HEAP_BYTES)
      throw outOfMemory('In WebAssembly memory, this job', needed, HEAP_BYTES);
    try {
      // Grow by 4 MiB extra, since untouched pages are free and each call to grow is slow.
      const wanted = Math.min(needed + 2 ** 22, HEAP_BYTES);
      this.memory.grow(Math.ceil((wanted - have) / PAGE_BYTES));
    } catch {
      throw outOfMemory('In WebAssembly memory, this job', needed, have);
    }
    this.refresh();
  }

  allocate(bytes: number): number {
    const size = roundUp(bytes, CACHE_LINE);
    this.reserve(size);
    this.top += size;
    return this.top - size;
  }

  allocateZeros(bytes: number): number {
    const address = this.allocate(bytes);
    this.u8.fill(0, address, address + bytes);
    return address;
  }

  write(address: number, { buffer, byteOffset, byteLength }: ArrayBufferView): void {
    this.u8.set(new Uint8Array(buffer, byteOffset, byteLength), address);
  }

  upload(array: ArrayBufferView): number {
    const address = this.allocate(array.byteLength);
    this.write(address, array);
    return address;
  }

  /** Allocates and writes an array of structs, and returns its address. */
  records<Field extends string>(
    { size, fields }: Layout<Field>,
    records: readonly Readonly<Record<NoInfer<Field>, number>>[],
  ): number {
    const address = this.allocate(size * records.length);
    const { u32, f64 } = this;
    for (const name in fields) {
      const [offset, type] = fields[name];
      for (let index = 0, at = address + offset; index < records.length; index++, at += size) {
        if (type === 'f64') f64[at / 8] = records[index][name];
        else u32[at / 4] = records[index][name];
      }
    }
    return address;
  }

  /** Reads a field of the struct at `index` of an array. */
  field<Field extends string>(
    { size, fields }: Layout<Field>,
    array: number,
    index: number,
    name: NoInfer<Field>,
  ): number {
    const [offset, type] = fields[name];
    const at = array + index * size + offset;
    return type === 'f64' ? this.f64[at / 8] : this.u32[at / 4];
  }

  /** Changes some fields of the struct at `address`. */
  update<Field extends string>(
    { fields }: Layout<Field>,
    address: number,
    changes: Partial<Record<NoInfer<Field>, number>>,
  ): void {
    for (const [name, value] of Object.entries(changes) as [Field, number][]) {
      const [offset, type] = fields[name];
      if (type === 'f64') this.f64[(address + offset) / 8] = value;
      else this.u32[(address + offset) / 4] = value;
    }
  }

  private refresh(): void {
    const { buffer } = this.memory;
    this.u8 = new Uint8Array(buffer);
    this.u32 = new Uint32Array(buffer);
    this.f32 = new Float32Array(buffer);
    this.f64 = new Float64Array(buffer);
    this.onGrow();
  }
}
