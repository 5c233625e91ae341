// Writes a forest as the attributes of a TreeEnsembleRegressor.
import { EnsembleError } from '../../core/errors.js';
import { argMax, sum } from '../../core/math.js';
import { float32Codes } from '../../data/category-codes.js';
import { hasNumericCategories } from '../../data/encoder.js';
import type { Feature } from '../../data/types.js';
import { floorToFloat32 } from '../../engine/float32.js';
import type { AdditiveModel } from '../../format/forest.js';
import { denseValues } from '../../tree/leaf-values.js';
import { LEAF, NO_SET, setHas, type Tree } from '../../tree/tree.js';
import { type AttributeProto, AttributeType } from './proto.js';

/** One node's entries in the operator's `nodes_*` attributes. */
interface NodeRow {
  readonly tree: number;
  readonly id: number;
  readonly mode: string;
  readonly weight: number;
  readonly feature?: number;
  readonly value?: number;
  readonly whenTrue?: number;
  readonly whenFalse?: number;
  readonly missingTrue?: number;
}

/** Maps each value that a categorical input column can hold to the category's code. */
export function inputCodes(feature: Feature): Map<number, number> {
  const { categories = [] } = feature;
  return hasNumericCategories(feature)
    ? float32Codes(categories)
    : new Map(categories.map((_, code) => [code, code]));
}

export function intsAttribute(name: string, ints: number[]): AttributeProto {
  return { name, type: AttributeType.INTS, ints };
}

export function intAttribute(name: string, int: number): AttributeProto {
  return { name, type: AttributeType.INT, int };
}

export function floatsAttribute(name: string, floats: number[]): AttributeProto {
  return { name, type: AttributeType.FLOATS, floats };
}

function checkFloat32(value: number): number {
  if (Number.isFinite(Math.fround(value))) return value;
  throw new EnsembleError(
    'LIMIT_EXCEEDED',
    `ONNX holds leaf values as float32, whose range does not reach this model's ${value}.`,
  );
}

/**
 * Appends a tree's nodes. A categorical split becomes a chain of equality tests that share their
 * true child. The tests list the categories on the side that missing values do not take, so that
 * missing values and unseen categories fall through to the other side.
 */
function appendRows(
  rows: NodeRow[],
  tree: Tree,
  index: number,
  codes: Map<number, number>[],
): void {
  let nextId = tree.feature.length;
  for (const [id, feature] of tree.feature.entries()) {
    const left = tree.left[id];
    const missingLeft = tree.missingLeft[id];
    const weight = tree.weight[id] ?? 0;
    if (feature === LEAF) rows.push({ tree: index, id, weight, mode: 'LEAF' });
    else if (tree.setStart[id] === NO_SET) {
      rows.push({
        tree: index,
        id,
        weight,
        mode: 'BRANCH_LEQ',
        feature,
        value: floorToFloat32(tree.threshold[id]),
        whenTrue: left,
        whenFalse: left + 1,
        missingTrue: missingLeft,
      });
    } else {
      const [whenTrue, otherwise] = missingLeft ? [left + 1, left] : [left, left + 1];
      const tests = [...codes[feature]]
        .filter(([, code]) => setHas(tree.sets, tree.setStart[id], code) !== Boolean(missingLeft))
        .map(([value]) => ({ mode: 'BRANCH_EQ', value }));
      // onnxruntime merges adjacent chains whose leaves it takes to be equal. A test that is always
      // false keeps the chains apart.
      if (tests.length === 0 || tree.feature[otherwise] === feature)
        tests.push({ mode: 'BRANCH_LT', value: -Infinity });
      let at = id;
      for (const [position, test] of tests.entries()) {
        const whenFalse = position === tests.length - 1 ? otherwise : nextId++;
        rows.push({ tree: index, id: at, weight, feature, ...test, whenTrue, whenFalse });
        at = whenFalse;
      }
    }
  }
}

export function treeAttributes(
  { forest, baseline }: AdditiveModel,
  features: readonly Feature[],
): AttributeProto[] {
  const { trees, groups, leafWidth, votes } = forest;
  const codes = features.map(inputCodes);
  const rows: NodeRow[] = [];
  const [treeIds, nodeIds, targets, weights]: number[][] = [[], [], [], []];
  const meanVote = votes ? sum(votes.weights) / trees.length : 1;
  for (const [index, tree] of trees.entries()) {
    appendRows(rows, tree, index, codes);
    // Dividing by the mean keeps equal weights at exactly 1, so rounding cannot break a tied vote.
    const vote = (votes?.weights[index] ?? 1) / meanVote;
    const values = denseValues(tree);
    for (const [id, feature] of tree.feature.entries()) {
      if (feature !== LEAF) continue;
      const best = argMax(values, id * leafWidth, leafWidth);
      for (let k = 0; k < leafWidth; k++) {
        const value = votes?.hard ? Number(k === best) : values[id * leafWidth + k];
        if (value === 0 && k !== best) continue;
        treeIds.push(index);
        nodeIds.push(id);
        targets.push((index % groups) * leafWidth + k);
        weights.push(checkFloat32(vote * value));
      }
    }
  }
  const column = (key: Exclude<keyof NodeRow, 'mode'>): number[] =>
    rows.map((row) => row[key] ?? 0);
  return [
    intAttribute('n_targets', baseline.length),
    { name: 'aggregate_function', type: AttributeType.STRING, string: votes ? 'AVERAGE' : 'SUM' },
    floatsAttribute('base_values', baseline.map(checkFloat32)),
    intsAttribute('nodes_treeids', column('tree')),
    intsAttribute('nodes_nodeids', column('id')),
    { name: 'nodes_modes', type: AttributeType.STRINGS, strings: rows.map(({ mode }) => mode) },
    intsAttribute('nodes_featureids', column('feature')),
    floatsAttribute('nodes_values', column('value')),
    // Runtimes do not need hit rates, but explaining a re-imported model needs these node weights.
    floatsAttribute('nodes_hitrates', column('weight')),
    intsAttribute('nodes_truenodeids', column('whenTrue')),
    intsAttribute('nodes_falsenodeids', column('whenFalse')),
    intsAttribute('nodes_missing_value_tracks_true', column('missingTrue')),
    intsAttribute('target_treeids', treeIds),
    intsAttribute('target_nodeids', nodeIds),
    intsAttribute('target_ids', targets),
    floatsAttribute('target_weights', weights),
  ];
}
