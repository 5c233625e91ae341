import Papa from 'papaparse';

const MAX_MEGABYTES = 50;
const MISSING = /^(|na|n\/a|#n\/a|nan|null|\?)$/i;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** A Map from each column's name to its cells: numbers or strings, and null where missing. */
export async function readCsv(file) {
  const refuse = (reason) => {
    throw new Error(`${file.name} ${reason}.`);
  };
  if (file.size > MAX_MEGABYTES * 1e6) refuse(`is over this page's limit of ${MAX_MEGABYTES} MB`);
  const text = (await file.text()).replace(/^\s*\n/, '');
  if (text.includes('\uFFFD')) refuse('is not UTF-8 text. Save it as “CSV UTF-8”');

  // From the header alone, since decimal commas below it would pass for delimiters.
  const { delimiter } = Papa.parse(text.match(/.*/)[0]).meta;
  const { data, errors } = Papa.parse(text, { delimiter, skipEmptyLines: 'greedy' });
  if (errors.length > 0) refuse(`has a misplaced quote in row ${errors[0].row + 1}`);
  const [header, ...rows] = data;
  if (rows.length === 0 || header.length < 2) refuse('needs a header, rows, and two columns');
  const ragged = rows.findIndex((row) => row.length !== header.length);
  if (ragged >= 0)
    refuse(`has ${header.length} columns, but ${rows[ragged].length} in data row ${ragged + 1}`);

  const columns = new Map();
  for (const [index, title] of header.entries()) {
    const name = title.trim() || `column ${index + 1}`;
    if (columns.has(name)) refuse(`has two columns called “${name}”`);
    const cells = rows.map((row) => row[index].trim());
    columns.set(name, typed(cells, delimiter === ';'));
  }
  return columns;
}

function typed(texts, decimalComma) {
  const cells = texts.map((text) => (MISSING.test(text) ? null : text));
  const dotted = (cell) => (decimalComma ? cell.replace(',', '.') : cell);
  if (!cells.every((cell) => cell === null || NUMBER.test(dotted(cell)))) return cells;
  return cells.map((cell) => (cell === null ? null : Number(dotted(cell))));
}
