// The figures of how well a classifier's labels and probabilities fit the scored rows.
import { cross, range } from 'd3-array';
import { sum } from '../../core/math.js';
import { toRows } from '../../data/matrix.js';
import type { Label } from '../../data/types.js';
import type { AnyClassifier } from '../../ensemble/classifier.js';
import { tabulate } from '../../metrics/labels.js';
import { legibleWidth } from '../../plot/confusion-matrix.js';
import { formatNumber, formatPercent } from '../../plot/format.js';
import { plotCalibration, plotConfusionMatrix, plotRoc } from '../../plot/index.js';
import { shorten } from '../../plot/shorten.js';
import type { Content } from '../../plot/svg.js';
import { figure, PLOT_WIDTH, table, tableFigure, wideFigure } from './markup.js';
import type { Scored } from './report.js';

const MAX_CONFUSIONS = 10;
/** The most pixels for a class's name in the list, where it takes up to two lines. */
const NAME_WIDTH = 190;

/** `counts` is [true class][predicted class], in `unit`. */
function commonestConfusions(classes: readonly Label[], counts: number[][], unit: string): Content {
  const confusions = cross(range(classes.length), range(classes.length))
    .filter(([truth, predicted]) => truth !== predicted && counts[truth][predicted] > 0)
    .map(([truth, predicted]) => ({ truth, predicted, count: counts[truth][predicted] }))
    .sort((a, b) => b.count - a.count);
  if (confusions.length === 0) return undefined;
  const names = classes.map(String);
  const rows = confusions
    .slice(0, MAX_CONFUSIONS)
    .map(({ truth, predicted, count }) => [
      shorten(names[truth], NAME_WIDTH, names),
      shorten(names[predicted], NAME_WIDTH, names),
      formatNumber(count),
      formatPercent(count / sum(counts[truth])),
    ]);
  const others = confusions.length - rows.length;
  return tableFigure(
    'Commonest confusions',
    table([['True', 'Predicted', unit, 'Share'], ...rows], 2),
    `A share is of the true class.${others > 0 ? ` The matrix has ${others} more.` : ''}`,
  );
}

export function classifierFigures(model: AnyClassifier, { predicted, metrics }: Scored): Content {
  const { truth, prediction, sampleWeight } = predicted;
  const { classes } = model;
  const labels = model.decide(prediction);
  const { counts } = tabulate(truth, labels, { classes, sampleWeight });
  const needed = legibleWidth(classes, counts);
  const options = { classes, sampleWeight, width: PLOT_WIDTH };
  const isBinary = classes.length === 2;
  // An imported classifier may give scores that are not probabilities.
  const areProbabilities = prediction.data.every((value) => value >= 0 && value <= 1 + 1e-6);
  // Of two classes the calibration plot judges the second. That should be the rarer one, since the
  // probabilities of the common one would nearly all fall in the last bin.
  const isFirstRarer = isBinary && sum(counts[0]) < sum(counts[1]);
  const probabilities = isFirstRarer ? toRows(prediction).map(([first]) => first) : prediction;
  return [
    (needed > PLOT_WIDTH ? wideFigure : figure)(
      plotConfusionMatrix(truth, labels, { ...options, width: Math.max(needed, PLOT_WIDTH) }),
      `Each cell ${sampleWeight ? "adds up its rows' weights" : 'counts rows'}, and is shaded by its ` +
        'share of the true class. Right answers are on the diagonal.',
    ),
    classes.length > 2 && commonestConfusions(classes, counts, sampleWeight ? 'Weight' : 'Rows'),
    metrics.rocAuc &&
      figure(
        plotRoc(truth, prediction, options),
        `${isBinary ? 'The rates are shares of rows' : 'Each curve is one class against the rest'}. ` +
          'The nearer the top left, the better. The dashed line is a guess.',
      ),
    areProbabilities &&
      figure(
        plotCalibration(truth, probabilities, {
          ...options,
          classes: isFirstRarer ? [classes[1], classes[0]] : classes,
        }),
        'Each dot is a group of rows with similar probabilities, and its bar is a 95% interval. Under the ' +
          'dashed line the probabilities are too high, and over it too low.',
      ),
  ];
}
