// Results go to standard output. Notes and progress go to standard error.
import { fstatSync, writeFileSync } from 'node:fs';
import { namingFile } from '../node/write-atomically.js';

let isMuted = false;

/** In an MPI job, only rank 0 speaks. */
export function setMuted(muted: boolean): void {
  isMuted = muted;
  if (muted) console.warn = () => {};
}

/** Writes all of `text` to standard output, or throws. Returns false if a pipe should drain first. */
export function writeOutput(text: string): boolean {
  if (isMuted) return true;
  if (!fstatSync(process.stdout.fd).isFile()) return process.stdout.write(text);
  try {
    // For a file, Node's stream ignores a write that a full disk cuts short.
    writeFileSync(process.stdout.fd, text);
    return true;
  } catch (error) {
    throw namingFile(error, 'standard output');
  }
}

/** Replaces control characters, so that text from a file cannot move the cursor or break a line. */
const printable = (text: string): string => text.replace(/\p{Cc}+/gu, ' ');

/** Writes a line to standard error. */
export function say(line: string): void {
  if (!isMuted) process.stderr.write(`${printable(line)}\n`);
}

/** Writes `result` to standard output under --json, and otherwise `lines`. */
export function print({ json }: { json?: boolean }, result: object, lines: string[]): void {
  const text = json ? JSON.stringify(result, null, 2) : lines.map(printable).join('\n');
  writeOutput(`${text}\n`);
}

/** Formats a table as lines, with each column padded to its longest cell. */
export function aligned(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0].map((_, at) =>
    rows.reduce((most, row) => Math.max(most, row[at].length), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at]))
      .join('   ')
      .trimEnd(),
  );
}

export function formatScore(value: number): string {
  const size = Math.abs(value);
  if ((size > 0 && size < 1e-3) || (size >= 1e13 && size < Infinity)) return value.toExponential(2);
  const digits = size >= 1000 ? 1 : size >= 10 ? 2 : 4;
  return value.toLocaleString('en', {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

/** Moves the progress bar to `fraction`, from 0 to 1. */
export type Advance = (fraction: number) => void;

/** Runs `work` under a progress bar with the time left, if standard error is a terminal. */
export async function withProgress<Result>(
  label: string,
  work: (advance: Advance, restart: (label: string) => void) => Promise<Result>,
): Promise<Result> {
  const nothing = (): void => {};
  if (isMuted || !process.stderr.isTTY) return work(nothing, nothing);
  const { SingleBar, Presets } = (await import('cli-progress')).default;
  const bar = new SingleBar(
    {
      format: '{label} {bar} {percentage}%  {left}',
      barsize: 24,
      clearOnComplete: true,
      // Leaves the terminal's settings alone, since a second Ctrl-C could not restore them.
      linewrap: true,
    },
    Presets.shades_classic,
  );
  // The time left is estimated from the first update on, since a long set-up may come before it.
  let first: { fraction: number; time: number } | undefined;
  const advance: Advance = (fraction) => {
    const time = performance.now() / 1000;
    first ??= { fraction, time };
    const seconds = Math.ceil(((time - first.time) * (1 - fraction)) / (fraction - first.fraction));
    const left = seconds < 100 ? `${seconds} s left` : `${Math.round(seconds / 60)} min left`;
    bar.update(fraction, { left: Number.isFinite(seconds) ? left : '' });
  };
  bar.start(1, 0, { label, left: '' });
  try {
    return await work(advance, (next) => {
      first = undefined;
      bar.stop();
      bar.start(1, 0, { label: next, left: '' });
    });
  } finally {
    bar.stop();
  }
}
