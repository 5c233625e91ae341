// Stacked generalisation (Wolpert, 1992): a final estimator learns to combine the members' out-of-fold
// predictions, and each member is then refitted on all the rows.
import { Dataset } from '../../data/dataset.js';
import { Encoder } from '../../data/encoder.js';
import { subsetMatrix, subsetTarget } from '../../data/subset.js';
import { type AnyTarget, isClassTarget, targetWidth } from '../../data/targets.js';
import type { Matrix } from '../../data/types.js';
import { normalizeWeights } from '../../data/weights.js';
import type { Extras } from '../algorithm.js';
import { foldsOf } from '../dataset-folds.js';
import type { Trained } from '../fitted.js';
import { LogisticRegression, Ridge } from '../linear/index.js';
import { Member } from '../members/member.js';
import type { FitSession } from '../session.js';
import { reportFinalRound, valuesOnRows } from '../training-values.js';
import type { Resolved, StackingOptions } from './options.js';
import { metaFeatures, metaInput, StackingPredictor } from './stacking-predictor.js';

export async function train(
  data: Dataset<AnyTarget>,
  options: Resolved<StackingOptions>,
  session: FitSession,
  { validation }: Extras<AnyTarget>,
): Promise<Trained> {
  const { estimators, finalEstimator, passthrough } = options;
  const classifies = isClassTarget(data.target);
  const width = targetWidth(data.target);
  const folds = foldsOf(data, options.cv, options.seed);
  const rows = Int32Array.from(folds.flatMap(({ test }) => Array.from(test)));
  const total = estimators.length * (folds.length + 1) + 1;
  let fits = 0;

  // Each member predicts every fold's test rows after a fit on that fold's training rows.
  const members: Member[] = [];
  const outOfFold: Matrix[] = [];
  for (const [index, template] of estimators.entries()) {
    const name = `estimators[${index}]`;
    const values = new Float64Array(rows.length * width);
    let filled = 0;
    for (const { train, test } of folds) {
      const counts = new Int32Array(data.rows);
      for (const row of train) counts[row]++;
      const member = await Member.fit(template, name, data, session, { counts });
      values.set((await valuesOnRows(member, data, session, test)).data, filled);
      filled += test.length * width;
      session.members.delete(member);
      member.dispose();
      await session.progress.report(++fits, total);
    }
    outOfFold.push({ data: values, shape: [rows.length, width] });
    members.push(await Member.fit(template, name, data, session));
    await session.progress.report(++fits, total);
  }

  // Since softmax(ln p) = p, logistic regression on logarithms can reproduce any one member.
  const layout = { passthrough, logarithms: classifies && !finalEstimator };
  const weights = data.copyWeights();
  const all = { count: rows.length };
  const noColumns = { data: new Float64Array(), shape: [rows.length, 0] } as const;
  const metaData = Dataset.of(
    {
      rows: rows.length,
      target: subsetTarget(data.target, rows),
      weights: normalizeWeights(
        Float64Array.from(rows, (row) => weights[row]),
        all,
      ),
      kept: all,
      inputRows: rows.length,
    },
    new Encoder(metaFeatures(estimators.length, width, data.encoder.features, layout)),
    { x: metaInput(outOfFold, passthrough ? subsetMatrix(data.x, { rows }) : noColumns, layout) },
  );
  const final = await Member.fit(
    finalEstimator ?? (classifies ? new LogisticRegression() : new Ridge()),
    'finalEstimator',
    metaData,
    session,
  );
  const predictor = new StackingPredictor(members, final, width, layout);
  await reportFinalRound(predictor, total, session, validation);
  return { predictor };
}
