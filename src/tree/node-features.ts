// The features that a node may split on (Breiman, 2001). A draw depends only on the tree's seed and the
// node's path, so trees do not depend on the order in which their nodes grow.
import { hashStream, type Random, sampleWithoutReplacement } from '../core/random.js';
import type { TrainingTask, TreeDraw } from './contract.js';
import type { GrowingNode } from './growing-node.js';

export const ROOT_PATH = 1;

/** The path of a node's left (0) or right (1) child. */
export function childPath(path: number, side: number): number {
  const mixed = Math.imul(path ^ (path >>> 15), 0x2c1b3c6d) + side + 1;
  return Math.imul(mixed ^ (mixed >>> 13), 0x297a2d39) >>> 0;
}

/** Keeps the features that share an interaction group with every split above the node. */
function interactingFeatures(
  features: Int32Array,
  node: GrowingNode,
  groups: Uint8Array,
  groupSize: number,
): Int32Array {
  let open = Array.from({ length: groups.length / groupSize }, (_, group) => group * groupSize);
  for (let above = node.parent; above?.split; above = above.parent) {
    const { feature } = above.split;
    open = open.filter((start) => groups[start + feature]);
  }
  return features.filter((feature) => open.some((start) => groups[start + feature]));
}

/** The position of a drawn feature's random cut, from 1 to 255, in 256ths of the node's range. */
export const cutDrawOf = (entry: number): number => entry & 255;

/** Of two features whose splits tie, the one with the higher priority wins, and then the lower one. */
export const priorityOf = (entry: number): number => entry >>> 8;

/**
 * Draws `count` features without replacement, and calls `use` with each and its entry, which is not 0.
 * Returns false, with no call, to allow every feature. The whole-tree kernel makes the same draws.
 */
export function visitNodeFeatures(
  { table, policy }: TrainingTask,
  { seed, features }: TreeDraw,
  node: GrowingNode,
  count: number,
  use: (feature: number, entry: number) => void,
): boolean {
  const { length } = table.features;
  const { interactionGroups, randomCuts, randomTies } = policy;
  const pool = interactionGroups
    ? interactingFeatures(features, node, interactionGroups, length)
    : features;
  const drawn = Math.min(count, pool.length);
  if (drawn === length && !randomCuts && !randomTies) return false;
  const random = hashStream(seed ^ node.path);
  let priority = drawn;
  for (const index of sampleFew(pool.length, drawn, random))
    use(pool[index], (randomTies ? priority-- << 8 : 0) + 1 + Math.floor(255 * random()));
  return true;
}

/** Draws as `sampleWithoutReplacement` does, in time that does not grow with `size`. */
export function sampleFew(size: number, count: number, random: Random): Int32Array {
  if (16 * count > size) return sampleWithoutReplacement(size, count, random);
  const moved = new Map<number, number>();
  return new Int32Array(count).map((_, i) => {
    const other = i + Math.floor(random() * (size - i));
    const picked = moved.get(other) ?? other;
    moved.set(other, moved.get(i) ?? i);
    return picked;
  });
}

/** Returns [features] the entries of `visitNodeFeatures`, 0 where not drawn, or undefined to allow all. */
export function drawNodeFeatures(
  task: TrainingTask,
  draw: TreeDraw,
  node: GrowingNode,
  count: number,
): Uint32Array | undefined {
  const entries = new Uint32Array(task.table.features.length);
  const isLimited = visitNodeFeatures(task, draw, node, count, (feature, entry) => {
    entries[feature] = entry;
  });
  return isLimited ? entries : undefined;
}
