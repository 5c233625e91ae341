// Reading a saved model is synchronous, and nearly all of its time goes to the trees. This reads them
// beforehand, with pauses for the event loop.
import { isRecord } from '../core/options.js';
import { checkpoint } from '../core/pause.js';
import type { Tree } from '../tree/tree.js';
import { readTrees, treesReadAhead } from './forest.js';
import { type FeatureTypes, featuresWithin } from './read-tree.js';

/** Deeper than the members of any model that loads. */
const MAX_DEPTH = 100;

/** `json` must be the caller's own, since a later change to its trees would go unseen. */
export async function readTreesAhead(json: unknown, features?: unknown, depth = 0): Promise<void> {
  if (!isRecord(json) || depth > MAX_DEPTH) return;
  const types = featuresWithin(json, features);
  if (json.leafWidth && Array.isArray(types)) {
    const trees: Tree[] = [];
    try {
      for (const tree of readTrees(json, '', types as FeatureTypes)) {
        if (trees.push(tree) % 16 === 0 || tree.feature.length > 256) await checkpoint();
      }
      treesReadAhead.set(json, trees);
    } catch {
      // The synchronous read meets the same fault, and knows the path to it.
    }
  }
  const parts = [json.model, json.columns, json.final, json.members].flat();
  for (const part of parts) await readTreesAhead(part, types, depth + 1);
}
