// The library's messages speak to a programmer. Here they speak of this page's controls instead.

const BY_KIND = {
  OUT_OF_MEMORY: 'There is not enough memory. Try fewer rounds, shallower trees or a smaller file.',
  ENGINE_UNAVAILABLE: 'This backend cannot train this model here. Choose another backend.',
  ENGINE_FAILED: 'The backend broke off. Try again, or choose another backend.',
  NotReadableError: 'The file has changed or moved since you chose it. Choose it again.',
  NotFoundError: 'The file has moved, or is a folder. Choose a file again.',
};

const SETTINGS = {
  missing: 'Missing values',
  delimiter: 'Separator',
  decimal: 'Decimal mark',
  dateOrder: 'Date order',
  encoding: 'Encoding',
  header: 'First row',
  sheet: 'Sheet',
};

const PHRASES = new Map([
  [' with the types option', ''],
  [' with the drop option', ''],
  ['set the badRows option to "skip"', 'skip them'],
  ['Set the dateOrder option to "dmy" or "mdy"', 'Say which is first'],
  ['Name its encoding with the encoding option', 'Choose its encoding'],
  ['give the names with the header option', 'read that row as data'],
  ['Option encoding must be a WHATWG label', 'The encoding must be a standard name'],
  ['Use a stronger estimator', 'Try deeper trees or another ensemble'],
  ["AdaBoost's first learner", "AdaBoost's first tree"],
  ...Object.entries(SETTINGS).flatMap(([option, label]) => [
    [`the ${option} option`, `the “${label}” setting`],
    [`Option ${option}`, `The “${label}” setting`],
  ]),
]);

/** Text in quotes is the visitor's own. It is matched only so that it stays as it is. */
const QUOTED = /"(?:[^"\\]|\\.)*"/g;
const PHRASE = new RegExp([QUOTED.source, ...PHRASES.keys()].join('|'), 'g');
/** An option, or a name such as `fitDataset`, that no phrase above accounts for. */
const CODE = /\b[Oo]ption\b|\b[a-z]{2,}[A-Z][a-z]|(?:Classifier|Regressor)\b/;
/** What follows the colon is in the words of a format's parser. */
const PARSER_DETAIL = /^(The file is damaged[^:]*):.*/s;

export function inVisitorWords({ code, name, message }) {
  const known = BY_KIND[code] ?? BY_KIND[name];
  if (known) return known;
  const text = message
    .replace(PARSER_DETAIL, '$1.')
    .replace(PHRASE, (found) => PHRASES.get(found) ?? found);
  const isBug = ['TypeError', 'RangeError'].includes(name);
  return isBug || CODE.test(text.replace(QUOTED, ''))
    ? "This failed with these data and settings. The browser's console has the details."
    : text;
}
