import type { Cluster } from '../core/cluster.js';
import { compareLabels, toCategory } from './cells.js';
import { Encoder } from './encoder.js';
import { inputRow, type RowSelection } from './rows.js';
import { countCategory, sumCounts } from './schema.js';
import type { Source } from './source.js';
import type { Label } from './types.js';

/** Collects the categories that a model's encoder does not know, so that a continued fit can learn them. */
export class NewCategories {
  /** For each feature, how often each new category has appeared. */
  private readonly counts: Map<Label, number>[];

  constructor(private readonly known: Encoder) {
    this.counts = known.features.map(() => new Map());
  }

  add(source: Source, rows: RowSelection): void {
    const { known } = this;
    if (source.sparse || !known.features.some(({ categories }) => categories)) return;
    const columns = known.matchColumns(source, { absentFeatures: 'missing' });
    for (const [index, { name, lastIsOther }] of known.features.entries()) {
      // The last category of an imported feature already stands for all the others.
      const codes = lastIsOther ? undefined : known.codesFor(source, index);
      const column = columns[index];
      for (let position = 0; codes && position < rows.count; position++) {
        const row = inputRow(rows, position);
        const value = toCategory(column.read(row));
        if (value === undefined || Number.isNaN(value)) continue;
        if (Number.isNaN(codes.codeOf(value, column.numeric === 'float32')))
          countCategory(this.counts[index], value, name, source.firstRow + row);
      }
    }
  }

  /** Adds what the other ranks have counted. */
  gather(cluster: Cluster): void {
    const all = cluster.gather(this.counts);
    for (const index of this.counts.keys())
      this.counts[index] = sumCounts(all.map((counts) => counts[index]));
  }

  /** The known encoder, with each feature's new categories after its own, the most frequent first. */
  get encoder(): Encoder {
    const { known, counts } = this;
    if (counts.every(({ size }) => size === 0)) return known;
    const features = known.features.map((feature, index) => {
      const added = [...counts[index]].sort((a, b) => b[1] - a[1] || compareLabels(a[0], b[0]));
      const { categories } = feature;
      return categories
        ? { ...feature, categories: [...categories, ...added.map(([label]) => label)] }
        : feature;
    });
    return new Encoder(features, known.reading, known.countsTicks);
  }
}
