// Works out any predictor's contributions from those of its trees and linear models.

import { EnsembleError } from '../core/errors.js';
import { sum } from '../core/math.js';
import { subsetMatrix } from '../data/subset.js';
import type { Matrix } from '../data/types.js';
import type { treeShapSync } from '../engine/select.js';
import { AdditivePredictor } from '../ensemble/additive-predictor.js';
import { AutoPredictor } from '../ensemble/auto/auto-predictor.js';
import { stretched } from '../ensemble/auto/stretch.js';
import { WrapperPredictor } from '../ensemble/decisions/wrapper.js';
import { visitInputs } from '../ensemble/linear/design.js';
import { LinearPredictor } from '../ensemble/linear/linear-predictor.js';
import { LookupPredictor } from '../ensemble/lookups/lookup-predictor.js';
import type { Member } from '../ensemble/members/member.js';
import { VotingPredictor } from '../ensemble/members/voting-predictor.js';
import type { Predictor, Request } from '../ensemble/predictor.js';
import { metaInput, StackingPredictor } from '../ensemble/stacking/stacking-predictor.js';
import { linkFactor } from '../format/forest.js';
import { LINKS } from '../loss/link.js';
import { checkNotCompact } from '../tree/leaf-values.js';
import { addTo, type Contributions, type Explained, regrouped, through } from './contributions.js';

/** Yields the trees whose SHAP values it needs, so that the caller can compute them at once or on threads. */
export type Attribution<Result = Contributions> = Generator<
  { readonly trees: AdditivePredictor; readonly x: Matrix },
  Result,
  ReturnType<typeof treeShapSync>
>;

/** The caller and the part of the model, for error messages. */
interface Place {
  readonly caller: string;
  readonly part: string;
}

const ON_HOST: Request = { preferred: 'auto' };

/** A number's contribution is measured from its mean, and a category's from that of a missing one. */
function ofLinear({ model: { design, coefficients } }: LinearPredictor, x: Matrix): Contributions {
  const featureOf = design.levels.flatMap((count, feature) =>
    new Array<number>(count || 1).fill(feature),
  );
  const values = Array.from({ length: x.shape[0] }, (_, row) => {
    const outputs = coefficients.map(() => design.levels.map(() => 0));
    visitInputs(design, x, row, (input, value) => {
      for (const [k, own] of coefficients.entries())
        outputs[k][featureOf[input]] = own[input] * value;
    });
    return outputs;
  });
  return { base: coefficients.map((own) => own[featureOf.length]), values };
}

function linked(
  predictor: AdditivePredictor | LinearPredictor,
  raw: Contributions,
  x: Matrix,
): Contributions {
  const { link } = predictor.model;
  const factor = predictor instanceof AdditivePredictor ? linkFactor(predictor.model) : 1;
  if (link === 'identity' && factor === 1) return raw;
  const outputs = predictor.predictSync(x, { ...ON_HOST, output: 'raw' });
  return through([{ ...raw, outputs }], x.shape[1], ([{ data, shape }]) =>
    LINKS[link].apply({ data: data.map((value) => factor * value), shape }),
  );
}

function* ofMember(
  { predictor, columns }: Member,
  index: number,
  x: Matrix,
  { caller, part }: Place,
): Attribution {
  const place = { caller, part: `estimator ${index} of ${part}` };
  const own = yield* attribute(predictor, subsetMatrix(x, { columns }), 'value', place);
  return columns ? regrouped(own, x.shape[1], (column) => columns[column]) : own;
}

function* ofMembers(members: readonly Member[], x: Matrix, place: Place): Attribution<Explained[]> {
  const all: Explained[] = [];
  for (const [index, member] of members.entries())
    all.push({
      ...(yield* ofMember(member, index, x, place)),
      outputs: member.predictSync(x, ON_HOST),
    });
  return all;
}

function* ofVote(predictor: VotingPredictor, x: Matrix, place: Place): Attribution {
  const { members, votes, rule } = predictor;
  if (votes.hard || rule !== 'mean')
    return through(yield* ofMembers(members, x, place), x.shape[1], (parts) =>
      predictor.aggregate(parts),
    );
  let total: Contributions | undefined;
  for (const [index, member] of members.entries())
    total = addTo(
      total,
      yield* ofMember(member, index, x, place),
      votes.weights[index] / sum(votes.weights),
    );
  return total as Contributions;
}

/** An ensemble of other estimators has no link, so its raw output is its value. */
export function* attribute(
  predictor: Predictor,
  x: Matrix,
  output: 'raw' | 'value',
  place: Place,
): Attribution {
  const [, columns] = x.shape;
  if (predictor instanceof LookupPredictor) {
    const inner = yield* attribute(predictor.inner, predictor.extend(x), output, place);
    return regrouped(
      inner,
      columns,
      (column) => predictor.lookups[column - columns]?.feature ?? column,
    );
  }
  if (predictor instanceof WrapperPredictor)
    return through(yield* ofMembers([predictor.member], x, place), columns, ([values]) =>
      predictor.adjust(values),
    );
  if (predictor instanceof AutoPredictor) {
    const { vote, stretch } = predictor;
    const mean = { ...(yield* ofVote(vote, x, place)), outputs: vote.predictSync(x, ON_HOST) };
    return through([mean], columns, ([values]) => stretched(values, stretch));
  }
  if (predictor instanceof VotingPredictor) return yield* ofVote(predictor, x, place);
  if (predictor instanceof StackingPredictor) {
    const { members, final, layout } = predictor;
    const combine = (parts: Matrix[], cells: Matrix): Matrix =>
      // A partial sum of contributions can fall outside the range of a probability.
      final.predictSync(
        metaInput(layout.logarithms ? parts.map(atLeastZero) : parts, cells, layout),
        ON_HOST,
      );
    return through(
      yield* ofMembers(members, x, place),
      columns,
      combine,
      layout.passthrough ? x : undefined,
    );
  }
  let raw: Contributions;
  if (predictor instanceof LinearPredictor) raw = ofLinear(predictor, x);
  else if (predictor instanceof AdditivePredictor) {
    checkNotCompact(predictor.trees[0], place.caller);
    const { values, means } = yield { trees: predictor, x };
    raw = { values, base: predictor.model.baseline.map((baseline, k) => baseline + means[k]) };
  } else {
    throw new EnsembleError(
      'INVALID_MODEL',
      `${place.caller} cannot explain ${place.part}, whose output is not a sum of its own trees or a linear model. Use permutationImportance.`,
    );
  }
  return output === 'raw' ? raw : linked(predictor, raw, x);
}

const atLeastZero = ({ data, shape }: Matrix): Matrix => ({
  data: data.map((p) => Math.max(p, 0)),
  shape,
});
