import type { LeaderboardEntry } from '../ensemble/auto/auto-predictor.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { unwrapped } from './scores.js';
import { aligned, formatScore } from './terminal.js';

export function leaderboardOf(model: AnyModel): LeaderboardEntry[] | undefined {
  const inner = unwrapped(model);
  return 'leaderboard' in inner ? (inner.leaderboard as LeaderboardEntry[]) : undefined;
}

/** The name of the metric that the leaderboard's scores are in. */
export const leaderboardMetric = (model: AnyModel): string =>
  String(unwrapped(model).options.metric ?? (model.task === 'classification' ? 'logLoss' : 'rmse'));

/** A header, and then a row for each entry. */
export function leaderboardCells(entries: readonly LeaderboardEntry[]): string[][] {
  return [
    ['member', 'out-of-fold score', 'weight'],
    ...entries.map(({ name, score, weight }) => [
      name,
      formatScore(score),
      weight > 0 ? weight.toFixed(2) : '',
    ]),
  ];
}

export const leaderboardLines = (entries: readonly LeaderboardEntry[]): string[] =>
  aligned(leaderboardCells(entries));
