// Fits each member of the portfolio on every fold, and blends them on their out-of-fold predictions.
import { sum } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, targetWidth } from '../../data/targets.js';
import type { Matrix } from '../../data/types.js';
import type { Extras } from '../algorithm.js';
import type { RowFold } from '../dataset-folds.js';
import type { Trained } from '../fitted.js';
import { Member } from '../members/member.js';
import { VotingPredictor } from '../members/voting-predictor.js';
import type { FitSession } from '../session.js';
import { scoreValues, valuesOnRows } from '../training-values.js';
import { AutoPredictor, type LeaderboardEntry } from './auto-predictor.js';
import { type Blend, chooseBlend, Judge } from './blend.js';
import { Clock } from './clock.js';
import { chooseFolds } from './folds.js';
import type { AutoOptions, Resolved } from './options.js';
import { type Candidate, portfolio } from './portfolio.js';

/** Below this many cells, a second thread costs more CPU time than it saves. */
const CELLS_FOR_THREADS = 2 ** 18;

/** One fold's model, and its predictions of that fold's test rows. */
interface FoldFit {
  readonly member: Member;
  readonly values: Matrix;
}

/** A candidate that has been fitted on every fold. */
interface Trial extends Candidate {
  readonly members: readonly Member[];
  readonly values: Matrix;
  readonly seconds: number;
}

async function fitFold(
  { name, estimator }: Candidate,
  data: Dataset<AnyTarget>,
  { train, test }: RowFold,
  session: FitSession,
): Promise<FoldFit> {
  const counts = new Int32Array(data.rows);
  for (const row of train) counts[row]++;
  const [all, weights] = [data.copyWeights(), new Float64Array(data.rows)];
  for (const row of test) weights[row] = all[row];
  const validation = estimator.algorithm.boosts ? data.view(weights) : undefined;
  const member = await Member.fit(estimator, name, data, session, { counts, validation });
  return { member, values: await valuesOnRows(member, data, session, test) };
}

function stackRows(parts: readonly Matrix[]): Matrix {
  const data = new Float64Array(sum(parts.map((part) => part.data.length)));
  let end = 0;
  for (const part of parts) {
    data.set(part.data, end);
    end += part.data.length;
  }
  return { data, shape: [end / parts[0].shape[1], parts[0].shape[1]] };
}

function leaderboardOf(
  trials: readonly Trial[],
  weights: readonly number[],
  judge: Judge,
  blend: number,
): LeaderboardEntry[] {
  const entries = trials.map(({ name, options, values, seconds }, at) => ({
    name,
    options,
    score: judge.score(values),
    weight: weights[at],
    seconds,
  }));
  const whole = {
    name: 'blend',
    options: {},
    score: blend,
    weight: 0,
    seconds: sum(trials.map(({ seconds }) => seconds)),
  };
  return [whole, ...entries].sort((a, b) => judge.asLoss(a.score) - judge.asLoss(b.score));
}

export async function train(
  data: Dataset<AnyTarget>,
  options: Resolved<AutoOptions>,
  given: FitSession,
  { validation }: Extras<AnyTarget>,
): Promise<Trained> {
  const isSmall = data.rows * data.encoder.features.length < CELLS_FOR_THREADS;
  const session = {
    ...given,
    options: {
      ...given.options,
      isRough: true,
      threads: given.options.threads ?? (isSmall ? 1 : undefined),
    },
  };
  const clock = new Clock(session, options.timeLimit);
  const candidates = portfolio(data, options);
  let folds = chooseFolds(data, options);
  const trials: Trial[] = [];
  let blend: (Blend & { judge: Judge }) | undefined;
  let fits = 0;

  for (const candidate of candidates) {
    if (blend && !clock.allows(Math.min(...trials.map(({ seconds }) => seconds)) / 2)) break;
    const start = session.progress.seconds;
    const done: FoldFit[] = [];
    while (done.length < folds.length) {
      // The very first fit may take all the time, and shows how many folds the rest allows.
      const fit = await clock.run(
        fits === 0 ? 1 : folds.length - done.length,
        Boolean(blend),
        (timed) => fitFold(candidate, data, folds[done.length], timed),
      );
      if (!fit) break;
      done.push(fit);
      const seconds = session.progress.seconds - start;
      while (
        !blend &&
        folds.length > done.length &&
        !clock.allows(((folds.length - done.length) * seconds) / done.length)
      )
        folds = folds.slice(0, -1);
      if (done.length === folds.length) {
        const values = stackRows(done.map((each) => each.values));
        trials.push({ ...candidate, members: done.map(({ member }) => member), values, seconds });
        const judge =
          blend?.judge ??
          new Judge(data, Int32Array.from(folds.flatMap(({ test }) => [...test])), options.metric);
        const all = trials.map((trial) => trial.values);
        blend = { judge, ...(await chooseBlend(all, judge, session.signal)) };
      }
      await session.progress.report(++fits, candidates.length * folds.length, {
        member: candidate.name,
        fold: done.length,
        best: blend?.score,
      });
    }
  }

  const { judge, weights, stretch, score } = blend as NonNullable<typeof blend>;
  const kept = trials.flatMap(({ members }, at) =>
    weights[at] > 0 ? members.map((member) => ({ member, weight: weights[at] })) : [],
  );
  const votes = { hard: false, weights: kept.map(({ weight }) => weight) };
  const vote = new VotingPredictor(
    kept.map(({ member }) => member),
    targetWidth(data.target),
    votes,
  );
  const predictor = new AutoPredictor(vote, stretch, leaderboardOf(trials, weights, judge, score));
  if (validation) {
    const values = await valuesOnRows(predictor, validation, session);
    await session.progress.report(fits + 1, fits + 1, {
      best: score,
      validation: scoreValues(values, validation),
    });
  }
  return { predictor };
}
