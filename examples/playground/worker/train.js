// Fits a model, and reports pictures of it on the way.
import { mean, mode } from 'd3-array';
import { accuracy, featureImportances, fromJSON, rmse } from 'tfjs-ensemble';
import { describeEngine } from './backends.js';
import { createModel, wantsDerived } from './models.js';
import { drawSurface } from './surface.js';

const SLOW_ROUND_MS = 30;
/** At full speed, training runs this long between pictures, and this many times a picture's cost. */
const BETWEEN_PICTURES = { ms: 200, costs: 4 };

/** The model's accuracy or RMSE, and that of always guessing the best constant. */
async function heldOutScore(model, { task, xTest, yTest, yTrain }) {
  const [metric, bestConstant] = task === 'classification' ? [accuracy, mode] : [rmse, mean];
  const guess = bestConstant(yTrain);
  return {
    score: metric(yTest, await model.predict(xTest)),
    baseline: metric(yTest, Array(yTest.length).fill(guess)),
    guess,
  };
}

/** AdaBoost is the only model here that ends early by itself. */
function whyAdaBoostEnded({ estimatorErrors }) {
  return estimatorErrors.at(-1) === 0
    ? 'its last tree fits every training row, which leaves no mistakes to correct'
    : 'a further tree would do no better than chance';
}

/**
 * Resolves to the `fitted` model and what the page shows of it. Once `live.isStopped` is set, the
 * model keeps the rounds that it has.
 */
export async function train(problem, settings, live, report) {
  const model = createModel(problem, settings);
  // The automatic ensemble has no model until its end, and validates on folds of its own.
  const hasRounds = settings.family !== 'auto';
  const stopping = new AbortController();
  const history = [];
  let [nextPicture, watchedMs] = [0, 0];
  let stopped;

  async function onProgress(progress) {
    const start = performance.now();
    history.push(progress);
    if (!hasRounds) return report({ progress });
    if (live.isSlow || start > nextPicture) {
      // Two reports, so that the page can respond to the visitor between drawing them.
      report({ progress, history, scores: await heldOutScore(model, problem) });
      report({ surface: await drawSurface(model, problem, live.axes, true) });
      const now = performance.now();
      nextPicture = now + Math.max(BETWEEN_PICTURES.ms, BETWEEN_PICTURES.costs * (now - start));
    }
    if (live.isSlow) await new Promise((resolve) => setTimeout(resolve, SLOW_ROUND_MS));
    if (live.isStopped) {
      stopped = { fitted: fromJSON(model.toJSON()), info: model.trainingInfo };
      stopping.abort();
    } else watchedMs += performance.now() - start;
  }

  const validation = hasRounds ? { x: problem.xTest, y: problem.yTest } : undefined;
  const options = { signal: stopping.signal, validation, onProgress };
  await model.fit(problem.xTrain, problem.yTrain, options).catch((error) => {
    model.dispose();
    if (!stopped) throw error;
  });

  const { fitted, info } = stopped ?? { fitted: model, info: model.trainingInfo };
  const isEarly = hasRounds && history.length < settings.rounds;
  return {
    fitted,
    history,
    earlyEnd: isEarly && (stopped ? 'you pressed Stop' : whyAdaBoostEnded(fitted)),
    isUnderived: Boolean(problem.datesAsCategory) && wantsDerived(problem, settings.family),
    seconds: (stopped ? history.at(-1).seconds : info.seconds) - watchedMs / 1000,
    engine: describeEngine(info, settings.backend),
    scores: await heldOutScore(fitted, problem),
    importances: featureImportances(fitted),
    leaderboard: fitted.leaderboard,
  };
}
