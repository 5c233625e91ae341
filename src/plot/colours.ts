// Text and lines inherit the page's `color`. These mid tones show on both white and black.
import type { Attributes } from './svg.js';

export const BLUE = '#3b82f6';
export const CORAL = '#f0603f';
export const GREEN = '#12a884';
export const GREY = '#8b93a3';
export const PALETTE = [BLUE, CORAL, GREEN, '#d9a106', '#a85ff7', '#ec5cad', '#7fa81e', '#a3714f'];

export const MUTED: Attributes = { 'fill-opacity': 0.7 };
export const GRID: Attributes = { 'stroke-opacity': 0.12 };
export const RULE: Attributes = { 'stroke-opacity': 0.45 };

/** A colour scale that runs from blue at 0, through violet, to red at 1. */
export function ramp(share: number): string {
  return `hsl(${Math.round(212 + 145 * share)},80%,58%)`;
}
