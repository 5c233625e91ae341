// The section on which way each feature and category pushes each output, from SHAP values.
import { range, sum } from 'd3-array';
import { quoteName } from '../../core/errors.js';
import { clamp } from '../../core/math.js';
import type { AnyModel } from '../../ensemble/rebuild.js';
import { shapValues } from '../../explain/shap.js';
import { formatCount } from '../../plot/format.js';
import { plotShapSummary } from '../../plot/index.js';
import { descending } from '../../plot/rows.js';
import { openExplained } from '../../plot/shap-inputs.js';
import { type Content, element } from '../../plot/svg.js';
import { isCompact, leafWidthOf } from '../../tree/leaf-values.js';
import { ifSupported } from '../models.js';
import { quantilesOf, unwrapped } from '../scores.js';
import { categoryFigures, type Explained } from './categories.js';
import { figure, grid, PLOT_WIDTH, section, styled, tag } from './markup.js';
import { centralOutput } from './regression.js';
import type { Report } from './report.js';
import { allTrees, evenSample } from './sample.js';
import { rawScale } from './units.js';

const HEADING = 'Which way the features push';
/** The most rows × nodes × values in a leaf that SHAP may visit, which takes a few seconds. */
const SHAP_WORK = 2 ** 27;
/** The most SHAP values to hold: rows × outputs × features. */
const SHAP_VALUES = 2 ** 21;
/** The dots that all outputs share, which keeps the page near 1 MB. */
const DOTS = 16_000;
/** With more outputs than this, a summary shows fewer features, so that each keeps enough dots. */
const FEW_OUTPUTS = 3;
/** With more figures than this in all, only one output starts unfolded. */
const MAX_UNFOLDED = 6;

/** Maps each output to explain to its name. Of two classes, the first only mirrors the second. */
function nameOutputs(model: AnyModel, count: number, target: string): [number, string][] {
  if (model.task === 'classification') {
    const names = model.classes.map((label) => `class ${quoteName(label)}`);
    return names.length === 2 ? [[count - 1, names[1]]] : [...names.entries()];
  }
  if (model.task === 'ranking') return [[0, 'the top of the ranking']];
  const levels = quantilesOf(model);
  const name = quoteName(target);
  return range(count).map((k) => [
    k,
    `a higher ${levels ? `${levels[k]} quantile of ` : ''}${name}`,
  ]);
}

/** The features in order of their mean effect's size on one output. */
function strongestFirst({ model, shap }: Explained, output: number): AnyModel['features'] {
  const sizes = model.features.map((_, at) => sum(shap.values, (row) => Math.abs(row[output][at])));
  return descending(sizes).map((at) => model.features[at]);
}

function outputFigures(explained: Explained, output: number, name: string): Content[] {
  const { model, xs, shap, measure, shown } = explained;
  const maxFeatures = shown > FEW_OUTPUTS ? 8 : 12;
  const maxDots = Math.round(clamp(DOTS / shown / maxFeatures, 10, 400));
  const options = { width: PLOT_WIDTH, output, measure, maxFeatures, maxDots };
  const direction = `To the right is towards ${name}.`;
  const categorical = strongestFirst(explained, output)
    .filter(({ type }) => type === 'category')
    .map((feature) => feature.name);
  return [
    figure(
      plotShapSummary(model, xs, shap, options),
      `Each dot is a row, placed by how far that feature moved its prediction. ${direction}`,
    ),
    ...categoryFigures(explained, output, categorical, direction),
  ];
}

export async function effectsSection({ model, data, scored }: Report): Promise<Content> {
  if (!scored) return undefined;
  const trees = allTrees(model.fitted.predictor);
  const empty = await ifSupported(() => shapValues(model, []));
  if (!empty) {
    const reason = trees.some(isCompact)
      ? 'it was saved with --compact, which drops the counts that they need'
      : 'its output is not a sum of trees';
    return section(HEADING, tag('p', `This model has no SHAP values, since ${reason}.`));
  }
  const count = empty.baseValues.length;
  const work = sum(trees, (tree) => tree.feature.length * leafWidthOf(tree));
  const affordable = Math.min(SHAP_WORK / work, SHAP_VALUES / model.features.length / count);
  const { xs, rows } = await evenSample(model, scored, clamp(affordable, 50, 5000));
  const outputs = nameOutputs(model, count, data.target);
  const { unit, meaning } = rawScale(model, data.target);
  const shap = await shapValues(model, xs);
  const explained: Explained = {
    // The plots read the names of the quantiles from the inner model's options.
    model: unwrapped(model),
    xs,
    coded: openExplained('the report', model, xs, shap).coded,
    shap,
    measure: `Effect (${unit})`,
    shown: outputs.length,
  };

  const introduction = styled(
    'p',
    'muted',
    `These are the SHAP values of ${formatCount(rows.length, 'scored row')}. ${meaning}`,
    data.weight !== undefined && ' Here each row counts once, whatever its weight.',
    model.task === 'classification' &&
      model.classes.length === 2 &&
      ` What pushes towards ${outputs[0][1]} pushes as far from class ${quoteName(model.classes[0])}.`,
  );
  const figures = outputs.map(([output, name]) => outputFigures(explained, output, name));
  if (outputs.length === 1) return section(HEADING, introduction, grid(figures));
  const areFew = figures.flat().length <= MAX_UNFOLDED;
  const folds = outputs.map(([output, name], at) => {
    const leading = strongestFirst(explained, output).slice(0, 3);
    return element(
      'details',
      { open: areFew || output === centralOutput(model) ? '' : undefined },
      tag(
        'summary',
        tag('b', `Towards ${name}.`),
        styled('span', 'muted', ` Strongest: ${leading.map((each) => each.name).join(', ')}`),
      ),
      grid(figures[at]),
    );
  });
  return section(HEADING, introduction, folds);
}
