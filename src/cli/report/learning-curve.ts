// A booster's loss after each round, with the last round that the model kept.
import { range } from 'd3-array';
import { formatCount } from '../../plot/format.js';
import { plotLearningCurve } from '../../plot/index.js';
import type { Content } from '../../plot/svg.js';
import type { Round } from '../checkpoint.js';
import { lossOf, sampleScorer, truthReader } from '../scores.js';
import { figure, PLOT_WIDTH } from './markup.js';
import type { Report, Scored } from './report.js';
import { lossSample } from './sample.js';
import { metricAxis, unitsOf } from './units.js';

const CURVE_POINTS = 12;
const SAMPLE_ROWS = 20_000;

/** For each loss, the metric that its training history is in. */
const METRICS: Record<string, string | undefined> = {
  logLoss: 'logLoss',
  squaredError: 'rmse',
  absoluteError: 'mae',
  quantile: 'pinball',
  poisson: 'poissonDeviance',
};

/** The axis of a loss that is no metric. */
function lossAxis({ model: { options }, data: { target } }: Report): string {
  if (options.loss === 'huber') return `Huber loss (squared ${unitsOf(target)})`;
  if (options.loss === 'gamma') return 'Gamma deviance (no unit)';
  const power = 2 - Number(options.tweediePower ?? 1.5);
  return `Tweedie deviance (${target} to the power ${Number(power.toPrecision(6))})`;
}

/** The loss on a sample of the scored rows at some of the rounds, using only the trees up to each. */
async function scoredLosses(
  { model, data }: Report,
  scored: Scored,
  metric: string,
  last: number,
): Promise<{ losses: Map<number, number>; rows: string }> {
  const sample = await lossSample(model, scored, SAMPLE_ROWS);
  const truth = truthReader(model, data)(sample);
  const { score } = sampleScorer(model, metric, sample);
  // The rounds are spaced quadratically: closer together at the start, where the curve bends.
  const rounds = range(CURVE_POINTS + 1).map((at) =>
    Math.round(1 + (at / CURVE_POINTS) ** 2 * (last - 1)),
  );
  const losses = new Map<number, number>();
  for (const iterations of new Set(rounds))
    losses.set(iterations, score(truth, await model.predictMatrix(sample.xs, { iterations }), {}));
  return { losses, rows: formatCount(truth.length, 'scored row') };
}

export async function learningCurve(report: Report): Promise<Content> {
  const { model, data, history, scored } = report;
  if (!('bestIteration' in model)) return undefined;
  const bestIteration = Number(model.bestIteration);
  const draw = (rounds: readonly Round[], measure: string, caption: string): Content =>
    figure(plotLearningCurve(rounds, { width: PLOT_WIDTH, measure, bestIteration }), caption);
  const advice =
    'If it still improves at the end, more rounds would help. If it worsens, fewer would.';

  if (history.length === 0) {
    if (!scored || bestIteration < 2) return undefined;
    const metric = lossOf(model, scored.predicted.prediction);
    const { losses, rows } = await scoredLosses(report, scored, metric, bestIteration);
    const rounds = [...losses].map(([iteration, validation]) => ({ iteration, validation }));
    return draw(rounds, metricAxis(metric, data.target), `Validation is on ${rows}. ${advice}`);
  }

  const { loss, metric: chosen, classWeight } = model.options;
  const metric = model.task === 'ranking' ? 'ndcg' : METRICS[String(loss)];
  const measure = metric ? metricAxis(metric, data.target) : lossAxis(report);
  const weighted = classWeight ? ' Unlike the scores, this curve uses --class-weight.' : '';
  if (history[0].validation !== undefined) {
    const caption = `Validation rows are set aside from the training rows, to choose when to stop.${weighted}`;
    if (!chosen || chosen === metric) return draw(history, measure, caption);
    // The training loss is not in the chosen metric's unit, so only the validation score is drawn.
    const alone = history.map(({ iteration, validation }) => ({ iteration, validation }));
    return draw(alone, metricAxis(String(chosen), data.target), caption);
  }
  if (!metric || !scored || classWeight)
    return draw(history, measure, `On the training rows, after each round.${weighted}`);
  const { losses, rows } = await scoredLosses(report, scored, metric, bestIteration);
  const rounds = history.map((round) => ({ ...round, validation: losses.get(round.iteration) }));
  return draw(rounds, measure, `Validation is on ${rows}. ${advice}`);
}
