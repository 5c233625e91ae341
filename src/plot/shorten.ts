// Shortens a name to a width, so that it can still be told from the names beside it.
import { fits, textWidth } from './text.js';

/** The most places that an excerpt shows besides the two ends. */
const MAX_DIFFERENCES = 3;

/** Returns the runs of characters nearest to `anchors` that fit in `room`, with an ellipsis between runs. */
function excerpt(characters: readonly string[], anchors: number[], room: number): string[] {
  const kept = new Set<number>();
  let left = room - (anchors.length - 1) * textWidth('…');
  for (let reach = 0; left >= 0 && reach < characters.length; reach++) {
    for (const at of anchors.flatMap((anchor) => [anchor + reach, anchor - reach])) {
      if (characters[at] === undefined || kept.has(at)) continue;
      left -= textWidth(characters[at]);
      if (left >= 0) kept.add(at);
    }
  }
  const runs = [''];
  let next = 0;
  for (const at of [...kept].sort((a, b) => a - b)) {
    if (at > next) runs.push('');
    runs[runs.length - 1] += characters[at];
    next = at + 1;
  }
  return next < characters.length ? [...runs, ''] : runs;
}

/** Whether `runs` could be an excerpt of `text`. */
function couldStandFor(runs: readonly string[], text: string): boolean {
  let from = 0;
  const areInOrder = runs.every((run) => {
    const at = text.indexOf(run, from);
    from = at + run.length;
    return at >= 0;
  });
  return areInOrder && text.startsWith(runs[0]) && text.endsWith(runs[runs.length - 1]);
}

/**
 * Cuts `text` to `room` pixels. It keeps both ends, and the places where the text differs from any
 * of `others` that has the same ends. If those do not fit, it ends in its number among `others`.
 */
export function shorten(text: string, room: number, others: readonly string[] = []): string {
  if (fits(text, room)) return text;
  const characters = [...text];
  const ends = [0, characters.length - 1];
  const differences: number[] = [];
  while (differences.length <= MAX_DIFFERENCES) {
    const runs = excerpt(characters, [...differences, ...ends], room);
    const rival = others.find((other) => other !== text && couldStandFor(runs, other));
    if (rival === undefined) return runs.join('…');
    const theirs = [...rival];
    differences.push(characters.findIndex((character, at) => character !== theirs[at]));
  }
  const number = ` #${others.indexOf(text) + 1}`;
  return excerpt(characters, ends, room - textWidth(number)).join('…') + number;
}
