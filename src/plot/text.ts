// Text that keeps to its place, with no font at hand to measure.
import { type Attributes, element, type Markup, tooltip } from './svg.js';

export const FONT_SIZE = 12;
export const LINE_HEIGHT = 18;
/** Longer text would fit no plot, so its middle is never measured. */
const MAX_CHARACTERS = 400;

/** In ems, for a wide sans-serif, so that text in any other falls short of it. */
function advance(character: string): number {
  if (/[ijlIJ.,:;'|!\s]/.test(character)) return 0.34;
  if (/[frt()[\]/-]/.test(character)) return 0.42;
  if (/[a-z0-9_]/.test(character)) return 0.64;
  if (/[A-LN-VX-Z]/.test(character)) return 0.78;
  if (/\p{Extended_Pictographic}/u.test(character)) return 1.3;
  return /[mwMW@%…ЖШЩЮМжшщюфÆŒæœ\u2e80-\u{10ffff}]/u.test(character) ? 1.04 : 0.84;
}

export function textWidth(text: string): number {
  let ems = 0;
  for (const character of text.slice(0, MAX_CHARACTERS)) ems += advance(character);
  return ems * FONT_SIZE;
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, textWidth(text)), 0);
}

/** Drops the middle, since long names tend to differ at one end or the other. */
export function shorten(text: string, room: number): string {
  if (text.length <= MAX_CHARACTERS && textWidth(text) <= room + 0.01) return text;
  const take = (characters: string[], share: number): string[] => {
    let left = share * (room - textWidth('…'));
    return characters.filter((character) => {
      left -= textWidth(character);
      return left >= 0;
    });
  };
  const head = take([...text.slice(0, MAX_CHARACTERS)], 0.6);
  const tail = take([...text.slice(-MAX_CHARACTERS)].reverse(), 0.4).reverse();
  return `${head.join('')}…${tail.join('')}`;
}

interface LabelStyle {
  readonly anchor?: 'middle' | 'end';
  /** The width past which it is shortened, and gets a tooltip with the whole. */
  readonly room?: number;
  /** Follows the text, and is shortened apart from it. */
  readonly suffix?: string;
  /** Degrees anticlockwise about (x, y). */
  readonly turn?: number;
  readonly bold?: boolean;
  readonly attributes?: Attributes;
}

export const BOLD_WIDENING = 1.15;

/** One line, whose middle is at height `y`. */
export function label(text: string, x: number, y: number, style: LabelStyle = {}): Markup {
  const { anchor, suffix = '', turn, bold, attributes } = style;
  const room = (style.room ?? Infinity) / (bold ? BOLD_WIDENING : 1);
  const end = shorten(suffix, Math.max(room / 2, room - textWidth(text)));
  const shown = shorten(text, room - textWidth(end)) + end;
  return element(
    'text',
    {
      x,
      y,
      dy: '0.35em',
      'text-anchor': anchor,
      'font-weight': bold ? 600 : undefined,
      transform: turn ? `rotate(${-turn} ${x.toFixed(2)} ${y.toFixed(2)})` : undefined,
      ...attributes,
    },
    shown,
    shown !== text + suffix && tooltip(text + suffix),
  );
}
