import type { Feature } from '../../data/types.js';
import type { LinearPredictor } from '../../ensemble/linear/linear-predictor.js';
import { floatList, integerList, node, type Subgraph } from './links.js';
import { AttributeType, ML_DOMAIN } from './proto.js';
import { floatsAttribute, inputCodes, intAttribute, intsAttribute } from './write-trees.js';

/** The operators that compute a linear model's `raw` output from `input`. */
export function linearGraph(
  { design, coefficients }: LinearPredictor['model'],
  features: readonly Feature[],
): Subgraph {
  const width = coefficients.length;
  /** [inputs, outputs] the coefficients of some inputs. That of input −1 is 0. */
  const table = (name: string, inputs: readonly number[]): Subgraph['constants'] & object => [
    {
      ...floatList(
        name,
        inputs.flatMap((input) => coefficients.map((own) => own[input] ?? 0)),
      ),
      dims: [inputs.length, width],
    },
  ];
  let inputs = 0;
  const firstInputs = design.levels.map((count) => {
    inputs += count || 1;
    return inputs - (count || 1);
  });
  // Every column is standardised, and those of categories then get coefficients of 0.
  const constants = [
    ...(['means', 'deviations', 'lows', 'highs'] as const).map((name) =>
      floatList(name, [...design[name]]),
    ),
    floatList('zero', [0]),
    ...table(
      'slopes',
      firstInputs.map((input, feature) => (design.levels[feature] ? -1 : input)),
    ),
    ...table('intercepts', [inputs]),
  ];
  const nodes = [
    node('Sub', ['input', 'means'], ['centred']),
    node('Div', ['centred', 'deviations'], ['scaled']),
    node('Greater', ['input', 'zero'], ['isPositive']),
    node('Where', ['isPositive', 'highs', 'lows'], ['extremes']),
    node('IsInf', ['input'], ['isInfinite']),
    node('Where', ['isInfinite', 'extremes', 'scaled'], ['finite']),
    node('IsNaN', ['input'], ['isMissing']),
    node('Where', ['isMissing', 'zero', 'finite'], ['numbers']),
    node('MatMul', ['numbers', 'slopes'], ['products']),
  ];
  const terms = ['products', 'intercepts'];
  for (const [feature, count] of design.levels.entries()) {
    if (count === 0) continue;
    const codes = inputCodes(features[feature]);
    const [column, cells, rows, effects, term] = [
      'feature',
      'cells',
      'rows',
      'effects',
      'term',
    ].map((name) => name + feature);
    const levels = Array.from({ length: count }, (_, code) => firstInputs[feature] + code);
    constants.push(
      { ...integerList(column, [feature]), dims: [] },
      ...table(effects, [...levels, -1]),
    );
    const encoder = node(
      'LabelEncoder',
      [cells],
      [rows],
      floatsAttribute('keys_floats', [...codes.keys()]),
      intsAttribute(
        'values_int64s',
        [...codes.values()].map((code) => Math.min(code, count)),
      ),
      { name: 'default_int64', type: AttributeType.INT, int: count },
    );
    nodes.push(
      node('Gather', ['input', column], [cells], intAttribute('axis', 1)),
      { ...encoder, domain: ML_DOMAIN },
      node('Gather', [effects, rows], [term]),
    );
    terms.push(term);
  }
  return { nodes: [...nodes, node('Sum', terms, ['raw'])], constants };
}
