import type { LeaderboardEntry } from '../ensemble/auto/auto-predictor.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { aligned, formatScore } from './terminal.js';

export const leaderboardOf = (model: AnyModel): LeaderboardEntry[] | undefined =>
  'leaderboard' in model ? (model.leaderboard as LeaderboardEntry[]) : undefined;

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
