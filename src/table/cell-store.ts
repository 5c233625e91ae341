// Keeps a table's parsed cells as float64, so that later reads need not parse the file again.

export interface Block {
  readonly rows: number;
  /** [columns, rows]. Columns that first appear later in the file are absent from the end. */
  readonly values: Float64Array;
}

export interface CellStore {
  /** Copies the block, whose buffer the caller reuses. */
  add(block: Block): void;
  /** A block is valid only until the next is requested. */
  blocks(): Iterable<Block>;
  close(): void;
}

export function createMemoryStore(): CellStore {
  const held: Block[] = [];
  return {
    add: ({ rows, values }) => held.push({ rows, values: values.slice() }),
    blocks: () => held,
    close: () => held.splice(0),
  };
}
