import { indices } from '../core/math.js';
import type { BinnedTable } from '../data/bins.js';
import { type AnyTarget, isClassTarget } from '../data/targets.js';
import { hasBin } from './bin-set.js';
import type { GrowingNode } from './growing-node.js';

/**
 * Tells whether a node's rows all have one target. No histogram can: under XOR every split gains
 * nothing, just as in a constant node. So for numbers this follows rows on the host, but only down
 * to the nodes that it is asked about.
 */
export function createPurityTest(
  table: BinnedTable,
  target: AnyTarget,
  weights?: Float32Array,
): (node: GrowingNode) => boolean {
  if (isClassTarget(target))
    return ({ sums }) => sums.gradients.filter((sum) => sum !== 0).length <= 1;

  const known = new Map<GrowingNode, Int32Array>();
  const rowsOf = (wanted: GrowingNode): Int32Array => {
    const path = [wanted];
    for (const node of path) if (!known.has(node) && node.parent) path.push(node.parent);
    let rows: Int32Array = new Int32Array();
    for (const node of path.reverse()) {
      const { split, children } = node.parent ?? {};
      const goesHere = (row: number): boolean =>
        split
          ? hasBin(split.leftBins, table.bins[row * table.stride + split.feature]) ===
            (node === children?.[0])
          : weights?.[row] !== 0;
      rows = known.get(node) ?? (split ? rows : indices(table.rows)).filter(goesHere);
      known.set(node, rows);
    }
    return rows;
  };
  return (node) => {
    const rows = rowsOf(node);
    return target.columns.every((values) => rows.every((row) => values[row] === values[rows[0]]));
  };
}
