// Draws a line of text that fits its room.
import { shorten } from './shorten.js';
import { type Attributes, element, type Markup, tooltip } from './svg.js';
import { BOLD_WIDENING, textWidth } from './text.js';

interface LabelStyle {
  readonly anchor?: 'middle' | 'end';
  /** The most pixels of width. Wider text is shortened, and gets a tooltip with the full text. */
  readonly room?: number;
  /** The names that the text must still be told from once it is shortened. */
  readonly among?: readonly string[];
  /** Text to append, which is shortened separately. */
  readonly suffix?: string;
  /** The rotation about (x, y), in degrees anticlockwise. */
  readonly rotation?: number;
  readonly bold?: boolean;
  readonly attributes?: Attributes;
}

/** Draws one line of text, centred vertically on `y`. */
export function label(text: string, x: number, y: number, style: LabelStyle = {}): Markup {
  const { anchor, among, suffix = '', rotation, bold, attributes } = style;
  const room = (style.room ?? Infinity) / (bold ? BOLD_WIDENING : 1);
  const end = shorten(suffix, Math.max(room / 2, room - textWidth(text)));
  const shown = shorten(text, room - textWidth(end), among) + end;
  return element(
    'text',
    {
      x,
      y,
      dy: '0.35em',
      'text-anchor': anchor,
      'font-weight': bold ? 600 : undefined,
      transform: rotation ? `rotate(${-rotation} ${x.toFixed(2)} ${y.toFixed(2)})` : undefined,
      // SVG would otherwise drop spaces, which may be all that tells two names apart.
      'xml:space': /^ | $| {2}/.test(shown) ? 'preserve' : undefined,
      ...attributes,
    },
    shown,
    shown !== text + suffix && tooltip(text + suffix),
  );
}
