// The rounds of gradient boosting (Friedman, 2001). Each round fits a tree h to every column's
// gradient, and then updates the scores: F ← F + ν·γ·h, where ν is the learning rate. Leaves take
// regularised Newton steps by default (Chen and Guestrin, 2016).
import { EnsembleError } from '../../core/errors.js';
import type { HostLoss, Loss } from '../../loss/loss.js';
import { assembleTree } from '../../tree/assemble.js';
import type {
  LossTotals,
  NodeRecords,
  Round,
  RoundDraw,
  Trainer,
  TrainingTask,
} from '../../tree/contract.js';
import { treeSpan } from '../../tree/records.js';
import type { Tree } from '../../tree/tree.js';
import { lineSearch, measureAlong } from './line-search.js';
import { type BoostOptions, usesLineSearch } from './options.js';
import { refitLeaves } from './refit.js';

/** Scores and their squares are float32, so a larger step means that training has diverged. */
const DIVERGED = 1e15;

interface Booster {
  readonly trainer: Trainer;
  readonly task: TrainingTask;
  readonly options: BoostOptions;
  /** The loss as the host evaluates it. It is set only if the engine cannot evaluate the loss. */
  readonly host?: HostLoss;
  readonly signal?: AbortSignal;
}

/** Whether the host has work in every round. If so, the host applies the learning rate too. */
export function hostDrivesRounds(loss: Loss, options: BoostOptions, host?: HostLoss): boolean {
  return Boolean(host || loss.leafRule) || usesLineSearch(options);
}

/** Runs each round step by step from the host, in place of `trainer.run`. */
async function* driveRounds(
  { trainer, task, options, host, signal }: Booster,
  draws: Iterable<RoundDraw>,
): AsyncIterable<Round & { gamma?: number }> {
  const { rows } = trainer;
  const { leafRule } = task.objective.loss;
  const measureStep = async (size: number): Promise<LossTotals> => {
    signal?.throwIfAborted();
    if (!host) return rows.measureLoss(size);
    const scores = await rows.read('scores');
    return measureAlong(host, scores, await rows.read('direction'), size, task.weights);
  };
  for (const draw of draws) {
    const given = await host?.derivatives(await rows.read('scores'));
    const nodes = await trainer.grow(draw, given, signal);

    // A leaf's h is −G/(H+λ) or, under a leaf rule, the v that minimises Σ L(y, F + v) over its rows.
    const h = leafRule ? await refitLeaves(rows, nodes, leafRule, task.policy) : nodes.value;

    // γ = argmin Σ L(y, F + γ·h)
    if (usesLineSearch(options)) await rows.setSearchDirection(h);
    const gamma = usesLineSearch(options) ? await lineSearch(measureStep) : undefined;

    // F ← F + ν·γ·h
    const value = h.map((step) => options.learningRate * (gamma ?? 1) * step);
    await trainer.commit(value);
    const loss = host
      ? { totals: await host.totals(await rows.read('scores')), slope: 0 }
      : await rows.measureLoss();
    yield { nodes: { ...nodes, value }, loss, gamma };
  }
}

/** Converts the records from the objective's units to those of y, in place, and assembles the trees. */
function assembleRound(nodes: NodeRecords, { task, options }: Booster): Tree[] {
  const { scales, gradientUnits } = task.objective;
  return scales.map((scale, tree) => {
    const unit = gradientUnits?.[tree] ?? 1;
    for (let [node, end] = treeSpan(nodes, tree); node < end; node++) {
      if (!(Math.abs(nodes.value[node]) < DIVERGED)) {
        const message = `Training diverged. Lower learningRate from ${options.learningRate}.`;
        throw new EnsembleError('INVALID_OPTION', message);
      }
      // Adding 0 turns −0, which JSON would not keep, into 0.
      nodes.value[node] = nodes.value[node] * scale + 0;
      nodes.gain[node] = nodes.gain[node] * unit * unit;
    }
    return assembleTree(nodes, tree, task);
  });
}

/** Yields each round's trees and γ in the units of y, with each column's total of `Loss.values`. */
export async function* boostRounds(
  booster: Booster,
  draws: Iterable<RoundDraw>,
): AsyncIterable<{ trees: Tree[]; stepSize: number; totals: readonly number[] }> {
  const { trainer, task, options, host, signal } = booster;
  const { loss, scales, gradientUnits } = task.objective;
  const rounds: ReturnType<typeof driveRounds> = hostDrivesRounds(loss, options, host)
    ? driveRounds(booster, draws)
    : trainer.run(draws, signal);
  for await (const { nodes, loss, gamma } of rounds) {
    const stepSize = gamma === undefined ? 1 : gamma * (scales[0] / (gradientUnits?.[0] ?? 1));
    yield { trees: assembleRound(nodes, booster), stepSize, totals: loss.totals };
  }
}
