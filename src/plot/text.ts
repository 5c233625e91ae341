// The width of text. There is no font to measure, so widths are estimated.

export const FONT_SIZE = 12;
export const LINE_HEIGHT = 18;
export const BOLD_WIDENING = 1.15;
/** Longer text would fit no plot, so the rest of it is never measured. */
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

export const fits = (text: string, room: number): boolean =>
  text.length <= MAX_CHARACTERS && textWidth(text) <= room + 0.01;
