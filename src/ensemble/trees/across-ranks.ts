import type { Cluster } from '../../core/cluster.js';
import type { RoundDraw } from '../../tree/contract.js';
import type { Tree } from '../../tree/tree.js';

/** Deals a forest's draws to the ranks in turn, and yields all their trees in the order of the draws. */
export async function* growAcrossRanks(
  cluster: Cluster,
  draws: Iterable<RoundDraw>,
  grow: (own: Iterable<RoundDraw>) => AsyncIterable<Tree>,
): AsyncIterable<Tree> {
  function* ownDraws(): Iterable<RoundDraw> {
    let index = 0;
    for (const draw of draws) if (index++ % cluster.size === cluster.rank) yield draw;
  }
  const own = grow(ownDraws())[Symbol.asyncIterator]();
  try {
    for (let isLast = false; !isLast; ) {
      const trees = cluster
        .gather<Tree | undefined>((await own.next()).value)
        .flatMap((tree) => tree ?? []);
      isLast = trees.length < cluster.size;
      yield* trees;
    }
  } finally {
    await own.return?.();
  }
}
