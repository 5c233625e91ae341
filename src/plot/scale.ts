// An axis: a d3 scale from values to pixels, with as many ticks as their labels have room for.
import { extent, pairs } from 'd3-array';
import { precisionRound } from 'd3-format';
import { scaleLinear } from 'd3-scale';
import { utcMonth, utcTicks, utcYear } from 'd3-time';
import { utcFormat } from 'd3-time-format';
import { clamp } from '../core/math.js';
import { format, formatDate, formatNumber, isDateValue } from './format.js';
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
/** The distance between ticks to aim for, in pixels. */
const SPACING = { x: 70, y: 48 };
/** Asked for fewer ticks than this, d3 may give only one, and an axis needs two to be read. */
const MIN_TICKS = 4;

/** The range of the finite values, widened by 10% each way if the values are all equal. */
function domainOf(values: readonly number[]): [low: number, high: number] {
  const [low = 0, high = 0] = extent(values, (value) =>
    Number.isFinite(value) ? clamp(value, -LARGEST, LARGEST) : undefined,
  );
  const size = Math.max(-low, high);
  if (size < 1 / LARGEST) return [0, 1];
  return high - low > size * 1e-13 ? [low, high] : [low - size / 10, high + size / 10];
}

function labelNumbers(values: readonly number[]): Tick[] {
  const size = Math.max(...values.map(Math.abs)) || 1;
  const step = values.length > 1 ? values[1] - values[0] : size;
  // The spare digit allows for rounding in `step`. Trailing zeros are trimmed.
  const digits = Math.min(precisionRound(step, size + step) + 1, 16);
  // Large round numbers read better as 1.5M. Billions are B, since the SI prefix G is not used for amounts.
  const hasPrefix = step >= 1e3 && size >= 1e4 && size < 1e15;
  return values.map((value) => ({
    value,
    text: hasPrefix ? format(`.${digits}~s`)(value).replace('G', 'B') : formatNumber(value, digits),
  }));
}

function labelDates(dates: readonly Date[]): Tick[] {
  const [areYears, areMonths] = [utcYear, utcMonth].map((interval) =>
    dates.every((date) => +interval.floor(date) === +date),
  );
  return dates.map((date) => ({
    value: +date,
    text: areMonths ? utcFormat(areYears ? '%Y' : '%Y-%m')(date) : formatDate(+date),
  }));
}

/** Maps the lowest of `values` to the first pixel of `range`, and the highest to the second. */
export function linearScale(
  values: readonly number[],
  range: readonly [from: number, to: number],
  { kind = 'number', padding = 0, vertical = false }: ScaleOptions = {},
): Scale {
  const [min, max] = domainOf(values);
  const [low, high] = [min && min - padding * (max - min), max && max + padding * (max - min)];
  const scale = scaleLinear([low, high], range).clamp(true);
  const ticksFor = (count: number): Tick[] =>
    kind === 'date' && isDateValue(low) && isDateValue(high)
      ? labelDates(utcTicks(new Date(low), new Date(high), count))
      : labelNumbers(scale.ticks(count).filter((tick) => kind !== 'integer' || tick % 1 === 0));
  const isCrowded = (ticks: Tick[]): boolean => {
    const room = widest(ticks.map(({ text }) => text)) + 10;
    return pairs(ticks).some(([a, b]) => scale(b.value) - scale(a.value) < room);
  };

  const length = Math.abs(range[1] - range[0]);
  let count = Math.max(Math.round(length / SPACING[vertical ? 'y' : 'x']), MIN_TICKS);
  // Where even the fewest ticks are crowded, the axis writes only the labels that fit.
  while (!vertical && count > 1 && isCrowded(ticksFor(count)) && ticksFor(count - 1).length > 1)
    count--;
  return { ticks: ticksFor(count), at: (value) => scale(value) };
}
