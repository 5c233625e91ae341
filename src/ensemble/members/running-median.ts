import type { Aggregator } from './aggregate.js';

/** A binary heap of voters for each row, with the voter of the largest `sign` · value on top. */
class VoterHeaps {
  /** [rows, capacity] */
  private voters = new Int32Array(0);
  private capacity = 0;
  private readonly sizes: Int32Array;

  constructor(
    /** [voters][rows] */
    private readonly values: readonly ArrayLike<number>[],
    private readonly sign: 1 | -1,
    rows: number,
  ) {
    this.sizes = new Int32Array(rows);
  }

  /** Makes room for every voter in every row's heap. */
  reserve(): void {
    const { voters, capacity, sizes } = this;
    if (this.values.length <= capacity) return;
    this.capacity = 2 * this.values.length;
    this.voters = new Int32Array(sizes.length * this.capacity);
    for (let row = 0; row < sizes.length; row++)
      this.voters.set(voters.subarray(row * capacity, (row + 1) * capacity), row * this.capacity);
  }

  /** Returns -1 if the row's heap is empty. */
  top(row: number): number {
    return this.sizes[row] > 0 ? this.voters[row * this.capacity] : -1;
  }

  push(row: number, voter: number): void {
    const { voters } = this;
    const base = row * this.capacity;
    let at = this.sizes[row]++;
    for (; at > 0 && this.outranks(row, voter, voters[base + ((at - 1) >> 1)]); at = (at - 1) >> 1)
      voters[base + at] = voters[base + ((at - 1) >> 1)];
    voters[base + at] = voter;
  }

  pop(row: number): number {
    const { voters } = this;
    const base = row * this.capacity;
    const top = voters[base];
    const size = --this.sizes[row];
    const last = voters[base + size];
    let at = 0;
    for (let child = 1; child < size; child = 2 * at + 1) {
      if (child + 1 < size && this.outranks(row, voters[base + child + 1], voters[base + child]))
        child++;
      if (!this.outranks(row, voters[base + child], last)) break;
      voters[base + at] = voters[base + child];
      at = child;
    }
    voters[base + at] = last;
    return top;
  }

  private outranks(row: number, voter: number, other: number): boolean {
    return this.sign * this.values[voter][row] > this.sign * this.values[other][row];
  }
}

/**
 * Keeps `weightedMedian` up to date in logarithmic time for each voter and row. A row's lower heap has
 * the fewest smallest values that weigh half of the total, so its top is the median.
 */
export function runningMedian(): Aggregator {
  const values: ArrayLike<number>[] = [];
  const weights: number[] = [];
  let total = 0;
  let lower: VoterHeaps;
  let upper: VoterHeaps;
  /** [rows] the weight in the lower heap. */
  let below: Float64Array;
  return {
    add({ data }, weight) {
      const voter = values.push(data) - 1;
      weights.push(weight);
      total += weight;
      lower ??= new VoterHeaps(values, 1, data.length);
      upper ??= new VoterHeaps(values, -1, data.length);
      below ??= new Float64Array(data.length);
      lower.reserve();
      upper.reserve();
      for (let row = 0; row < data.length; row++) {
        if (voter === 0 || data[row] <= values[lower.top(row)][row]) {
          lower.push(row, voter);
          below[row] += weight;
        } else upper.push(row, voter);
        while (below[row] < total / 2 && upper.top(row) >= 0) {
          below[row] += weights[upper.top(row)];
          lower.push(row, upper.pop(row));
        }
        while (total > 0 && below[row] - weights[lower.top(row)] >= total / 2) {
          below[row] -= weights[lower.top(row)];
          upper.push(row, lower.pop(row));
        }
      }
    },
    result() {
      const data = below.map((_, row) => values[lower.top(row)][row]);
      return { data, shape: [data.length, 1] };
    },
  };
}
