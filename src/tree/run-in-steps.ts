import type { BoostingDraw, Round, Trainer } from './contract.js';

/** `Trainer.run` for a trainer that cannot run ahead: the host grows, commits and measures each round. */
export async function* runInSteps(
  trainer: Trainer,
  draws: Iterable<BoostingDraw>,
  signal?: AbortSignal,
): AsyncIterable<Round> {
  for (const draw of draws) {
    const nodes = await trainer.grow(draw, undefined, signal);
    await trainer.commit(nodes.value);
    yield { nodes, loss: await trainer.rows.measureLoss() };
  }
}
