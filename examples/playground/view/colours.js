import { scaleOrdinal, scaleSequential } from 'd3-scale';
import { interpolateViridis } from 'd3-scale-chromatic';
import { palette } from '../../../src/plot/colours.ts';

/** The colours that the library's plots give to classes. */
export const classColours = (classes) => scaleOrdinal(classes, palette(classes.length));

export const valueColours = (span) => scaleSequential(span, interpolateViridis).clamp(true);
