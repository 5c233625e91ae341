import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EnsembleError, invalidData, messageOf } from '../../core/errors.js';
import type { Block, CellStore } from '../../table/cell-store.js';

const MEMORY_BYTES = 16 * 2 ** 20;

/** Closes the file of a garbage-collected store, since a `streamTable` source is never closed. */
const closeOnCollect = new FinalizationRegistry<number>(closeSync);

/** The first `MEMORY_BYTES` of blocks stay in memory, and the rest spill to a temporary file. */
export class SpillingStore implements CellStore {
  private held: Block[] = [];
  private heldBytes = 0;
  private spilled: { rows: number; length: number }[] = [];
  private descriptor?: number;
  private isClosed = false;

  /** The files of one table divide `MEMORY_BYTES` among them. */
  constructor(private readonly files = 1) {}

  add({ rows, values }: Block): void {
    if (this.heldBytes < MEMORY_BYTES / this.files) {
      this.held.push({ rows, values: values.slice() });
      this.heldBytes += values.byteLength;
      return;
    }
    try {
      this.descriptor ??= this.openFile();
      writeFileSync(this.descriptor, values);
    } catch (error) {
      throw new EnsembleError(
        'OUT_OF_MEMORY',
        `A large table needs 8 bytes per cell in ${tmpdir()}, which failed: ${messageOf(error)}. ` +
          'Set TMPDIR to a folder with room.',
        { cause: error },
      );
    }
    this.spilled.push({ rows, length: values.length });
  }

  private openFile(): number {
    const path = join(tmpdir(), `tfjs-ensemble-${randomUUID()}`);
    const descriptor = openSync(path, 'wx+', 0o600);
    // The system frees an unlinked file's space however the process ends.
    unlinkSync(path);
    closeOnCollect.register(this, descriptor, this);
    return descriptor;
  }

  /** Spilled blocks share one buffer, so a block is valid only until the next block is requested. */
  *blocks(): Generator<Block> {
    this.checkOpen();
    const { held, spilled, descriptor } = this;
    yield* held;
    if (descriptor === undefined) return;
    const buffer = new Float64Array(
      spilled.reduce((most, { length }) => Math.max(most, length), 0),
    );
    let position = 0;
    for (const { rows, length } of spilled) {
      this.checkOpen();
      const values = buffer.subarray(0, length);
      if (readSync(descriptor, values, { position }) !== values.byteLength)
        throw invalidData("The table's temporary file was cut short.");
      position += values.byteLength;
      yield { rows, values };
    }
  }

  private checkOpen(): void {
    if (this.isClosed) throw invalidData('The table is closed.');
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    closeOnCollect.unregister(this);
    this.descriptor = undefined;
    this.held = [];
    this.spilled = [];
    this.isClosed = true;
  }
}
