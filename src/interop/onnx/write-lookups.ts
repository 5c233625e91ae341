import type { Feature } from '../../data/types.js';
import { type Lookup, lookUp } from '../../ensemble/lookups/lookup-predictor.js';
import { integerList, node } from './links.js';
import { AttributeType, ML_DOMAIN, type NodeProto, type TensorProto } from './proto.js';
import { floatsAttribute, inputCodes, intAttribute } from './write-trees.js';

/** The operators that append each lookup's column to `input`, and call the result `extended`. */
export function lookupGraph(
  lookups: readonly Lookup[],
  features: readonly Feature[],
): { nodes: NodeProto[]; constants: TensorProto[] } {
  const constants = lookups.map(({ feature }, index) => integerList(`column${index}`, [feature]));
  const nodes = lookups.flatMap((lookup, index) => {
    const codes = inputCodes(features[lookup.feature]);
    const encoder = node(
      'LabelEncoder',
      [`category${index}`],
      [`lookup${index}`],
      floatsAttribute('keys_floats', [...codes.keys()]),
      floatsAttribute(
        'values_floats',
        [...codes.values()].map((code) => lookUp(lookup, code)),
      ),
      { name: 'default_float', type: AttributeType.FLOAT, float: lookUp(lookup, NaN) },
    );
    const column = node(
      'Gather',
      ['input', `column${index}`],
      [`category${index}`],
      intAttribute('axis', 1),
    );
    return [column, { ...encoder, domain: ML_DOMAIN }];
  });
  const added = lookups.map((_, index) => `lookup${index}`);
  nodes.push(node('Concat', ['input', ...added], ['extended'], intAttribute('axis', 1)));
  return { nodes, constants };
}
