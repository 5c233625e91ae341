import type { Label } from '../../data/types.js';
import type { Fitted } from '../fitted.js';
import { inside } from '../lookups/lookup-predictor.js';
import type { LinearPredictor } from './linear-predictor.js';

/** One term of a linear model's raw output. */
export interface Coefficient {
  /** The feature's name. */
  readonly feature: string;
  /** In a category feature, the category whose rows get the coefficient. */
  readonly category?: Label;
  /** If there are several raw outputs, the class or the index of this one. */
  readonly output?: Label;
  /** What the category adds, or else one unit of the number. */
  readonly coefficient: number;
}

const modelOf = (fitted: Fitted): LinearPredictor['model'] =>
  (inside(fitted).inner as LinearPredictor).model;

export function coefficientsOf(fitted: Fitted): Coefficient[] {
  const { design, coefficients } = modelOf(fitted);
  const { columns } = inside(fitted);
  return coefficients.flatMap((own, k) => {
    const output = coefficients.length > 1 && { output: fitted.outputs.classes?.[k] ?? k };
    let input = 0;
    return columns.flatMap(({ name: feature, categories = [] }, index): Coefficient[] =>
      design.levels[index] === 0
        ? [{ feature, ...output, coefficient: own[input++] / design.deviations[index] }]
        : categories
            .slice(0, design.levels[index])
            .map((category) => ({ feature, category, ...output, coefficient: own[input++] })),
    );
  });
}

/** [outputs] the raw output where every number is 0 and every category is missing. */
export function interceptsOf(fitted: Fitted): number[] {
  return [...(inside(fitted).inner as LinearPredictor).rawAtZero];
}
