import { indices } from '../core/math.js';
import { binAt } from '../data/binned-table.js';
import { hasBin } from './bin-set.js';
import type { TrainingTask } from './contract.js';
import type { GrowingNode } from './growing-node.js';

/**
 * Returns a test of whether a node's rows all have one target. For classes, the sums tell. For numbers
 * no histogram can, since under XOR every split gains nothing, just as in a constant node. So the test
 * follows rows on the host, but only down to the nodes that it is asked about.
 */
export function createPurityTest(
  { table, policy, exactTargets }: TrainingTask,
  weights?: Float32Array,
): (node: GrowingNode) => boolean {
  if (policy.minGain !== 'untilPure') return () => false;
  if (!exactTargets) return ({ sums }) => sums.gradients.filter((sum) => sum !== 0).length <= 1;

  const known = new Map<GrowingNode, Int32Array>();
  const rowsOf = (wanted: GrowingNode): Int32Array => {
    const path = [wanted];
    for (const node of path) if (!known.has(node) && node.parent) path.push(node.parent);
    let rows: Int32Array = new Int32Array();
    for (const node of path.reverse()) {
      const { split, children } = node.parent ?? {};
      const goesHere = (row: number): boolean =>
        split
          ? hasBin(split.leftBins, binAt(table, row, split.feature)) === (node === children?.[0])
          : weights?.[row] !== 0;
      rows = known.get(node) ?? (split ? rows : indices(table.rows)).filter(goesHere);
      known.set(node, rows);
    }
    return rows;
  };
  return (node) => {
    const rows = rowsOf(node);
    return exactTargets.every((values) => rows.every((row) => values[row] === values[rows[0]]));
  };
}
