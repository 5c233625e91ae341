// Maps values to pixels, and chooses round ticks whose labels do not overlap.
import { clamp } from '../core/math.js';
import { formatDate, formatNumber, isDateValue } from './format.js';
import { widest } from './text.js';

interface Tick {
  readonly value: number;
  readonly text: string;
}

export interface Scale {
  readonly ticks: readonly Tick[];
  /** The pixel of `value`. Values are clamped, so ±Infinity gives the ends of the axis. */
  at(value: number): number;
}

export interface ScaleOptions {
  readonly kind?: 'number' | 'integer' | 'date';
  /** The share of the range to add at each end of the axis. An end at 0 stays at 0. */
  readonly padding?: number;
  readonly vertical?: boolean;
}

/** Values are clamped to this size, which keeps ranges and tick steps finite. */
const LARGEST = 1e300;
/** The least distance between ticks, in pixels. */
const MIN_SPACING = { x: 56, y: 40 };
const DAY = 86_400_000;
const TIME_STEPS = [
  ...[1, 10, 100, 1e3, 5e3, 15e3, 30e3],
  ...[1, 5, 15, 30, 60, 180, 360, 720].map((minutes) => minutes * 60_000),
  ...[1, 2, 7, 14].map((days) => days * DAY),
];

/** The range of the finite values, widened by 10% each way if the values are all equal. */
function extent(values: readonly number[]): [low: number, high: number] {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (low > high) return [0, 1];
  [low, high] = [clamp(low, -LARGEST, LARGEST), clamp(high, -LARGEST, LARGEST)];
  const size = Math.max(-low, high);
  if (size < 1 / LARGEST) return [0, 1];
  return high - low > size * 1e-13 ? [low, high] : [low - size / 10, high + size / 10];
}

/** The smallest 1, 2 or 5 times a power of ten that is at least `least`. */
function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least * (1 - 1e-9)) ?? 10);
}

function multiples(low: number, high: number, step: number): number[] {
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}

function numberTicks(low: number, high: number, least: number): Tick[] {
  const step = roundStep(least);
  const size = Math.max(-low, high);
  const digits = clamp(Math.ceil(Math.log10(size / step)) + 1, 1, 16);
  // Large round numbers read better as 1.5M.
  const compact = { notation: 'compact', maximumSignificantDigits: digits } as const;
  const isCompact = step >= 1e4 && size < 1e15;
  return multiples(low, high, step).map((value) => ({
    value,
    text:
      isCompact && value !== 0
        ? value.toLocaleString('en', compact).replace('-', '−')
        : formatNumber(value, digits),
  }));
}

function dateTicks(low: number, high: number, least: number): Tick[] {
  const step = TIME_STEPS.find((each) => each >= least);
  if (step) return multiples(low, high, step).map((value) => ({ value, text: formatDate(value) }));
  const months =
    [1, 2, 3, 6, 12].find((each) => each * 30.4 * DAY >= least) ??
    12 * roundStep(least / (365 * DAY));
  const monthOf = (time: number): number =>
    12 * (new Date(time).getUTCFullYear() - 2000) + new Date(time).getUTCMonth();
  return multiples(monthOf(low), monthOf(high), months)
    .map((month) => Date.UTC(2000, month))
    .filter((value) => value >= low)
    .map((value) => ({ value, text: formatDate(value).slice(0, months < 12 ? -3 : -6) }));
}

/** Maps the lowest of `values` to the pixel `from`, and the highest to the pixel `to`. */
export function linearScale(
  values: readonly number[],
  [from, to]: readonly [from: number, to: number],
  { kind = 'number', padding = 0, vertical = false }: ScaleOptions = {},
): Scale {
  const [min, max] = extent(values);
  const [low, high] = [min && min - padding * (max - min), max && max + padding * (max - min)];
  const perPixel = (high - low) / Math.abs(to - from);
  const isDates = kind === 'date' && isDateValue(low) && isDateValue(high);
  const ticksEvery = (pixels: number): Tick[] =>
    isDates
      ? dateTicks(low, high, pixels * perPixel)
      : numberTicks(low, high, Math.max(pixels * perPixel, kind === 'integer' ? 1 : 0));
  const isCrowded = (ticks: Tick[]): boolean =>
    ticks.length > 1 &&
    (ticks[1].value - ticks[0].value) / perPixel < widest(ticks.map(({ text }) => text)) + 10;

  // A short axis still needs two ticks to be read.
  let spacing = Math.min(MIN_SPACING[vertical ? 'y' : 'x'], Math.abs(to - from) / 5);
  while (!vertical && isCrowded(ticksEvery(spacing))) spacing *= 1.25;
  return {
    ticks: ticksEvery(spacing),
    at: (value) => from + ((clamp(value, low, high) - low) / (high - low)) * (to - from),
  };
}
