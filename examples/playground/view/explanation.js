// A held-out row, and how its cells lead from the average prediction to its own.
import { cumsum, extent, sort, sum } from 'd3-array';
import { scaleLinear } from 'd3-scale';
import { byId, html, setText, tableRow } from './dom.js';
import {
  formatCell,
  formatCount,
  formatEstimate,
  formatNumber,
  percent,
  quote,
  unitOf,
} from './format.js';

const MAX_STEPS = 20;

/** Says what the effects measure. A share is shown in percentage points. */
function describeUnit({ predicted, classes }, problem, family) {
  if (problem.task === 'regression')
    return { of: 'the prediction', unit: unitOf(problem), factor: 1 };
  const label = quote(predicted, problem.unit);
  if (family !== 'boosting') {
    const share = family === 'auto' ? 'probability' : "share of the trees' votes";
    return { of: `the ${share} for ${label}`, unit: 'percentage points', factor: 100 };
  }
  const [of, odds] =
    classes === 2
      ? [`the log-odds of ${label}`, 'the odds']
      : [`the score for ${label}`, 'its odds against the other classes'];
  return { of, unit: `natural-log units: +0.7 doubles ${odds}`, factor: 1 };
}

/** The largest effects first, as `{ name, value, effect }`. The smallest are summed. */
function stepsOf(values, effects, factor) {
  const steps = sort(
    values.map(([name, value], at) => ({ name, value, effect: factor * effects[at] })),
    ({ effect }) => -Math.abs(effect),
  );
  const rest = steps.splice(MAX_STEPS);
  if (rest.length === 0) return steps;
  const effect = sum(rest, (step) => step.effect);
  return [...steps, { name: formatCount(rest.length, 'other column'), value: '', effect }];
}

function waterfallRows(base, steps) {
  const totals = cumsum([base, ...steps.map(({ effect }) => effect)]);
  const place = scaleLinear(extent(totals), [0, 100]);
  const mark = (kind, from, to = from) => {
    const [left, right] = extent([from, to], place);
    const style = `left: ${left}%; width: ${right - left}%`;
    return html('div', { class: 'track' }, html('span', { class: kind, style }));
  };
  const totalRow = (name, total) => tableRow(name, '', mark('total', total), formatNumber(total));
  const stepRow = ({ name, value, effect }, at) => {
    const span = mark(effect > 0 ? 'raises' : 'lowers', totals[at], totals[at + 1]);
    return tableRow(name, value, span, (effect > 0 ? '+' : '') + formatNumber(effect));
  };
  return [totalRow('Average', base), ...steps.map(stepRow), totalRow('This row', totals.at(-1))];
}

export function showExplanation(explained, problem, family) {
  const { row, cells, actual, predicted, probability, base, effects } = explained;
  const [truth, guess] =
    problem.task === 'classification'
      ? [quote(actual, problem.unit), `${quote(predicted, problem.unit)} (${percent(probability)})`]
      : [formatCell(actual, problem.unit), formatEstimate(predicted, problem.unit)];
  setText(
    'outcome',
    `Row ${row + 1} of ${problem.testRows}: ${problem.target} is ${truth}, and the model predicts ${guess}.`,
  );
  const units = new Map(problem.features.map(({ name, unit }) => [name, unit]));
  const values = cells.map(([name, cell]) => [name, formatCell(cell, units.get(name))]);
  byId('waterfall').classList.toggle('totals', Boolean(effects));
  if (!effects) {
    setText('unit', 'AdaBoost predicts the median of its trees, which has no effect per column.');
    const rest = values.splice(MAX_STEPS);
    if (rest.length > 0) values.push([formatCount(rest.length, 'other column'), '']);
    const rows = values.map((texts) => tableRow(...texts, '', ''));
    return byId('waterfall').replaceChildren(...rows);
  }
  const { of, unit, factor } = describeUnit(explained, problem, family);
  setText('unit', `A plus raises ${of}, and a minus lowers it. Effects are in ${unit}.`);
  byId('waterfall').replaceChildren(
    ...waterfallRows(factor * base, stepsOf(values, effects, factor)),
  );
}
