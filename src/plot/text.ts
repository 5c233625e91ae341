// Fits text to a width. There is no font to measure, so widths are estimated.
import { type Attributes, element, type Markup, tooltip } from './svg.js';

export const FONT_SIZE = 12;
export const LINE_HEIGHT = 18;
/** Longer text would fit no plot, so its middle is never measured. */
const MAX_CHARACTERS = 400;

/** A character's width in ems in a wide sans-serif font, so that other fonts come out narrower. */
function emWidth(character: string): number {
  if (/[ijlIJ.,:;'|!\s]/.test(character)) return 0.34;
  if (/[frt()[\]/-]/.test(character)) return 0.42;
  if (/[a-z0-9_]/.test(character)) return 0.64;
  if (/[A-LN-VX-Z]/.test(character)) return 0.78;
  if (/\p{Extended_Pictographic}/u.test(character)) return 1.3;
  return /[mwMW@%…ЖШЩЮМжшщюфÆŒæœ\u2e80-\u{10ffff}]/u.test(character) ? 1.04 : 0.84;
}

export function textWidth(text: string): number {
  let ems = 0;
  for (const character of text.slice(0, MAX_CHARACTERS)) ems += emWidth(character);
  return ems * FONT_SIZE;
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, textWidth(text)), 0);
}

/** Cuts `text` to `room` pixels by dropping its middle, since long names differ at their ends. */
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
  /** The most pixels of width. Wider text is shortened, and gets a tooltip with the full text. */
  readonly room?: number;
  /** Text to append, which is shortened separately. */
  readonly suffix?: string;
  /** The rotation about (x, y), in degrees anticlockwise. */
  readonly rotation?: number;
  readonly bold?: boolean;
  readonly attributes?: Attributes;
}

export const BOLD_WIDENING = 1.15;

/** Draws one line of text, centred vertically on `y`. */
export function label(text: string, x: number, y: number, style: LabelStyle = {}): Markup {
  const { anchor, suffix = '', rotation, bold, attributes } = style;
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
      transform: rotation ? `rotate(${-rotation} ${x.toFixed(2)} ${y.toFixed(2)})` : undefined,
      ...attributes,
    },
    shown,
    shown !== text + suffix && tooltip(text + suffix),
  );
}
