// Text and lines inherit the page's `color`. These mid tones show on both white and black.
import { cross, greatest, min, range } from 'd3-array';
import { hcl, type LabColor, lab } from 'd3-color';
import type { Attributes } from './svg.js';

export const BLUE = '#3b82f6';
export const CORAL = '#f0603f';
export const GREEN = '#12a884';
export const GREY = '#8b93a3';
const FIRST_COLOURS = [BLUE, CORAL, GREEN, '#d9a106', '#a85ff7', '#ec5cad', '#7fa81e', '#a3714f'];
/** More colours than this could not be told apart. */
export const MAX_COLOURS = 32;

export const MUTED: Attributes = { 'fill-opacity': 0.7 };
export const GRID: Attributes = { 'stroke-opacity': 0.12 };
export const RULE: Attributes = { 'stroke-opacity': 0.45 };
export const DASHED: Attributes = { 'stroke-dasharray': '4 3', 'stroke-opacity': 0.6 };

const distance = (p: LabColor, q: LabColor): number => Math.hypot(p.l - q.l, p.a - q.a, p.b - q.b);

/**
 * Returns `count` colours for classes, or `MAX_COLOURS` if that is fewer. Each one after the first
 * eight is the mid tone that is farthest, in CIELAB, from grey and from all those before it.
 */
export function palette(count: number): string[] {
  const colours = FIRST_COLOURS.slice(0, count);
  if (colours.length === count) return colours;
  const tones = cross(range(35, 100, 15), [46, 55, 64, 73]);
  const candidates = cross(range(0, 360, 10), tones, (hue, tone) => hcl(hue, ...tone))
    .filter((colour) => colour.displayable())
    .map((colour) => lab(colour));
  while (colours.length < Math.min(count, MAX_COLOURS)) {
    const taken = [GREY, ...colours].map((colour) => lab(colour));
    const farthest = greatest(candidates, (each) => min(taken, (used) => distance(each, used)));
    colours.push((farthest as LabColor).formatHex());
  }
  return colours;
}

/** A colour scale that runs from blue at 0, through violet, to red at 1. */
export function ramp(share: number): string {
  return `hsl(${Math.round(212 + 145 * share)},80%,58%)`;
}
