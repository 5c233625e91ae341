// The settings for how a file is read. Each control is named after its option of `parseTable`.
import { MISSING_CATEGORIES } from '../../../src/table/levels.ts';
import { byId } from './dom.js';
import { quote } from './format.js';

/** A list of missing values replaces the library's own in a category column, so it starts as those. */
const USUAL = { missing: [...MISSING_CATEGORIES] };

/** These options can change the columns' names, so what was chosen by name is forgotten. */
const RENAMING = ['delimiter', 'header', 'encoding', 'sheet'];

const controls = () => [...byId('reading').querySelectorAll('[name]')];

/** Options whose values are not their controls' texts. */
const CODECS = {
  missing: { read: (text) => text.split('\n'), write: (texts) => texts.join('\n') },
  header: { read: () => false, write: () => 'none' },
};

export function showReading(reading) {
  for (const control of controls()) {
    const value = reading[control.name] ?? USUAL[control.name];
    control.value = value === undefined ? '' : (CODECS[control.name]?.write(value) ?? value);
  }
}

/** Returns `reading` with the value of one of its controls. */
export function withControl(reading, { name, value }) {
  const option = value === '' ? undefined : (CODECS[name]?.read(value) ?? value);
  return { ...reading, ...(RENAMING.includes(name) && { types: {}, drop: [] }), [name]: option };
}

/** Returns `reading` with one of the remedies that the library lists for a file it refuses. */
export function withRemedy(reading, { types, drop = [], missing, ...rest }) {
  return {
    ...reading,
    ...rest,
    types: { ...reading.types, ...types },
    drop: [...reading.drop, ...drop],
    missing: missing ? [...missing, ...(reading.missing ?? USUAL.missing)] : reading.missing,
  };
}

const REMEDIES = {
  missing: (texts) => `Treat ${texts.map((text) => quote(text)).join(', ')} as missing`,
  types: (types) => `Read ${quote(Object.keys(types)[0])} as a category`,
  drop: ([name]) => `Leave out ${quote(name)}`,
  decimal: (mark) => (mark === '.' ? 'Decimal point: 1,234.5' : 'Decimal comma: 1.234,5'),
  dateOrder: (order) => (order === 'dmy' ? 'The day is first' : 'The month is first'),
  encoding: (label) => `Read it as ${label}`,
  header: () => 'The file has no header',
  sheet: (name) => `Use the sheet ${quote(name)}`,
  badRows: () => 'Skip such rows',
};

export function describeRemedy(remedy) {
  const [[option, value]] = Object.entries(remedy);
  return REMEDIES[option](value);
}
