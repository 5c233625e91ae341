// Kernels that read a table's values a piece of rows at a time, as `PieceFeed` supplies them. They handle
// only the values' bits, since GPUs flush denormals and need not honour NaN.
// x: strides over the piece's tasks.
import { BINS } from '../../../data/bins.js';
import type { Shader } from '../gpu.js';
import { atomic, struct, u32 } from '../struct.js';

export const PIECE_LANES = 256;

export const Piece = struct('Piece', {
  /** The rows that the view selects from this piece, and those that came before them in the output. */
  rows: u32,
  firstRow: u32,
  /** The cells in a row of `values`. */
  width: u32,
  /** Whether `rowList` names the rows. Otherwise they are the first of `values`. */
  listsRows: u32,
});

/** `task` is WGSL that does the work of `row` and `part`, where a row has `parts` of them. */
function pieceShader(name: string, declarations: string, parts: string, task: string): Shader {
  const code = /* wgsl */ `${Piece.declaration}
@group(0) @binding(0) var<uniform> piece: Piece;
// [rows, width] of one word for float32, or two for float64.
@group(0) @binding(1) var<storage> values: array<u32>;
@group(0) @binding(2) var<storage> rowList: array<u32>;
@group(0) @binding(3) var<storage> columnList: array<u32>;

fn cellAt(row: u32, column: u32) -> u32 {
  var stored = row;
  if (piece.listsRows != 0u) {
    stored = rowList[row];
  }
  return stored * piece.width + columnList[column];
}
${declarations}
@compute @workgroup_size(${PIECE_LANES})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let columns = arrayLength(&columnList);
  let parts = ${parts};
  for (var at = id.x; at < piece.rows * parts; at += groups.x * ${PIECE_LANES}u) {
    let row = at / parts;
    let part = at % parts;
    ${task}
  }
}`;
  return { name, code };
}

/**
 * One of the `BINS` steps of a feature's function from values to bins. Steps ascend by key, and a value
 * belongs to the first whose key is not below its own. `bins` has the bin for a smaller value in its low
 * byte, and the bin for an equal one in the next.
 */
export const Step = struct('Step', { high: u32, low: u32, bins: u32 });

/** Writes each cell's bin. A task is the four features of one word of `bins`. */
export const assignBins = (isFloat64: boolean): Shader =>
  pieceShader(
    'assignBins',
    /* wgsl */ `${Step.declaration}
// [columns, BINS]
@group(0) @binding(4) var<storage> steps: array<Step>;
// [rows, rowStride] bytes
@group(0) @binding(5) var<storage, read_write> bins: array<u32>;

const IS_FLOAT64 = ${isFloat64};
const SIGN = 0x80000000u;
const INFINITY = select(0x7f800000u, 0x7ff00000u, IS_FLOAT64);

fn binOf(row: u32, column: u32) -> u32 {
  let cell = cellAt(row, column);
  // The high word and the low one, which is 0 for float32.
  var bits: vec2u;
  if (IS_FLOAT64) {
    bits = vec2u(values[2u * cell + 1u], values[2u * cell]);
  } else {
    bits = vec2u(values[cell], 0u);
  }
  let magnitude = bits.x & ~SIGN;
  if (magnitude > INFINITY || (magnitude == INFINITY && bits.y != 0u)) {
    return 0u;
  }
  // Keys order as the values do, and both zeros have the same one.
  let isNegative = bits.x != magnitude && (magnitude | bits.y) != 0u;
  let key = select(vec2u(bits.x | SIGN, bits.y), ~bits, isNegative);

  var at = column * ${BINS}u;
  for (var stride = ${BINS / 2}u; stride > 0u; stride >>= 1u) {
    let probe = at + stride - 1u;
    let high = steps[probe].high;
    if (high < key.x || (IS_FLOAT64 && high == key.x && steps[probe].low < key.y)) {
      at += stride;
    }
  }
  let found = steps[at];
  return extractBits(found.bins, select(0u, 8u, all(vec2u(found.high, found.low) == key)), 8u);
}`,
    '(columns + 3u) / 4u',
    /* wgsl */ `var word = 0u;
    for (var column = 4u * part; column < min(4u * part + 4u, columns); column++) {
      word |= binOf(row, column) << (8u * (column % 4u));
    }
    bins[piece.firstRow * parts + at] = word;`,
  );

/** Copies the view's float32 cells to `cells`, which is [rows, columns]. A task is one cell. */
export const gatherCells = pieceShader(
  'gatherCells',
  /* wgsl */ `@group(0) @binding(4) var<storage, read_write> cells: array<u32>;`,
  'columns',
  /* wgsl */ `cells[piece.firstRow * columns + at] = values[cellAt(row, part)];`,
);

/** With `MAX_PROBES`, a hash table of this many slots holds a few thousand values. */
export const COUNT_SLOTS = 2 ** 14;
const MAX_PROBES = 16;

/** A slot of a hash table. `key` and `firstRow` have their bits inverted, so that zeros are an empty slot. */
export const Tally = struct('Tally', { key: atomic, count: atomic, firstRow: atomic });

/** Counts each column's float32 values, NaN excepted, in a hash table. A task is one cell. */
export const countValues = pieceShader(
  'countValues',
  /* wgsl */ `${Tally.declaration}
struct Counts { slots: array<Tally, ${COUNT_SLOTS}>, overflowed: atomic<u32> }
// [columns]
@group(0) @binding(4) var<storage, read_write> counts: array<Counts>;

fn count(bits: u32, row: u32, column: u32) {
  let magnitude = bits & 0x7fffffffu;
  if (magnitude > 0x7f800000u) {
    return;
  }
  // Both zeros are one category.
  let key = ~select(bits, 0u, magnitude == 0u);
  var slot = ((key ^ (key >> 15u)) * 0x9e3779b1u) >> ${32 - Math.log2(COUNT_SLOTS)}u;
  for (var probe = 0u; probe < ${MAX_PROBES}u; probe++) {
    var held = atomicLoad(&counts[column].slots[slot].key);
    if (held == 0u) {
      let claim = atomicCompareExchangeWeak(&counts[column].slots[slot].key, 0u, key);
      held = select(claim.old_value, key, claim.exchanged);
    }
    if (held == key) {
      atomicAdd(&counts[column].slots[slot].count, 1u);
      atomicMax(&counts[column].slots[slot].firstRow, ~row);
      return;
    }
    // A weak exchange may fail on an empty slot, which is then tried again.
    slot = (slot + u32(held != 0u)) % ${COUNT_SLOTS}u;
  }
  atomicStore(&counts[column].overflowed, 1u);
}`,
  'columns',
  /* wgsl */ `count(values[cellAt(row, part)], piece.firstRow + row, part);`,
);
