// node bench/chart.mjs
// Draws the ratios of the first table in docs/performance.md as docs/performance.svg.
import { readFileSync, writeFileSync } from 'node:fs';
import { here } from './measure.mjs';

const [LEFT, UNIT, ROW] = [80, 240, 40];
const SERIES = [
  ['fit ratio', 'fit', '#2a6fb0'],
  ['predict ratio', 'predict', '#d9822b'],
];
const [table] = readFileSync(here('../docs/performance.md'), 'utf8').match(/(^\|.*\n)+/m);
const [header, , ...rows] = table
  .trim()
  .split('\n')
  .map((line) => line.split('|').map((cell) => cell.replaceAll('`', '').trim()));

const text = (x, y, words, more = '') => `<text x="${x}" y="${y}" ${more}>${words}</text>`;
const bottom = 56 + ROW * rows.length;
const parts = SERIES.flatMap(([column, name, colour], series) => [
  text(470 + 40 * series, 22, name, `fill="${colour}" font-weight="bold"`),
  ...rows.flatMap((cells, row) => {
    const ratio = cells[header.indexOf(column)];
    const [y, width] = [56 + ROW * row + 15 * series, Math.round(UNIT * ratio)];
    return [
      `<rect x="${LEFT}" y="${y}" width="${width}" height="14" fill="${colour}"/>`,
      text(LEFT + width + 5, y + 12, ratio, 'stroke="#fff" stroke-width="3" paint-order="stroke"'),
    ];
  }),
]);
const svg = [
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 ${bottom}" width="720" font-family="sans-serif" font-size="13">`,
  '<title>Time to fit and to predict, over the fastest native peer’s</title>',
  '<rect width="100%" height="100%" fill="#fff"/>',
  text(LEFT, 22, "Our time over the fastest native peer's (shorter is faster)"),
  text(LEFT + UNIT, 44, 'as fast', 'text-anchor="middle" fill="#555"'),
  `<path d="M${LEFT + UNIT} 48V${bottom}" stroke="#555" stroke-dasharray="4 3"/>`,
  ...rows.map((cells, row) => text(LEFT - 8, 75 + ROW * row, cells[1], 'text-anchor="end"')),
  ...parts,
  '</svg>\n',
];
writeFileSync(here('../docs/performance.svg'), svg.join('\n'));
