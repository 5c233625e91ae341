// The trees are always a TreeEnsembleRegressor, with standard operators for the link and the label:
// what TreeEnsembleClassifier makes of two classes depends on the signs of the leaves.
import { EnsembleError, show } from '../../core/errors.js';
import type { Label } from '../../data/types.js';
import { AdditivePredictor } from '../../ensemble/additive-predictor.js';
import { internals, isOurs } from '../../ensemble/base.js';
import type { AnyModel } from '../../ensemble/from-json.js';
import { linkFactor } from '../../format/forest.js';
import { FORMAT } from '../../format/model.js';
import { LEAST_INCREMENT, type LinkName } from '../../loss/link.js';
import { writeMetadata } from './metadata.js';
import {
  type AttributeProto,
  DataType,
  encodeModel,
  ML_DOMAIN,
  type NodeProto,
  type TensorProto,
  type ValueInfoProto,
} from './proto.js';
import { intAttribute, treeAttributes } from './write-trees.js';

interface Part {
  readonly nodes: NodeProto[];
  readonly constants?: TensorProto[];
}

function node(
  opType: string,
  inputs: string[],
  outputs: string[],
  ...attributes: AttributeProto[]
): NodeProto {
  return { opType, inputs, outputs, attributes };
}

function rowsOf(name: string, dataType: number | undefined, width?: number): ValueInfoProto {
  const dims = [{ name: 'rows' }, ...(width ? [{ size: width }] : [])];
  return { name, type: { tensor: { dataType, shape: { dims } } } };
}

function floatList(name: string, floats: number[]): TensorProto {
  return { name, dataType: DataType.FLOAT, dims: [floats.length], floats };
}

/** The first column of `raw`, and the other columns of `rest`. */
function keepFirst(rest: string, to: string, width: number): Required<Part> {
  return {
    nodes: [
      node('Greater', ['firstOnly', 'zero'], ['isFirst']),
      node('Where', ['isFirst', 'raw', rest], [to]),
    ],
    constants: [
      floatList('firstOnly', [1, ...new Array<number>(width - 1).fill(0)]),
      floatList('zero', [0]),
    ],
  };
}

const stepTo = (to: string): NodeProto[] => [
  node('Relu', ['raw'], ['positive']),
  node('Sign', ['positive'], [to]),
];

/** From `raw` to the output `to`. */
const LINK_PARTS: Record<LinkName, (to: string, width: number) => Part> = {
  identity: (to) => ({ nodes: [node('Identity', ['raw'], [to])] }),
  exponential: (to) => ({ nodes: [node('Exp', ['raw'], [to])] }),
  softmax: (to) => ({ nodes: [node('Softmax', ['raw'], [to], intAttribute('axis', 1))] }),
  logistic: (to) => ({
    nodes: [node('Mul', ['raw', 'signs'], ['logits']), node('Sigmoid', ['logits'], [to])],
    constants: [{ name: 'signs', dataType: DataType.FLOAT, dims: [2], floats: [-1, 1] }],
  }),
  sorted: (to, width) => ({
    nodes: [node('TopK', ['raw', 'width'], [to, 'order'], intAttribute('largest', 0))],
    constants: [{ name: 'width', dataType: DataType.INT64, dims: [1], int64s: [width] }],
  }),
  sigmoid: (to) => ({ nodes: [node('Sigmoid', ['raw'], [to])] }),
  softplus: (to) => ({ nodes: [node('Softplus', ['raw'], [to])] }),
  signedSquare: (to) => ({
    nodes: [node('Abs', ['raw'], ['size']), node('Mul', ['raw', 'size'], [to])],
  }),
  step: (to) => ({ nodes: stepTo(to) }),
  hinge: (to) => ({
    nodes: [
      ...stepTo('second'),
      node('Mul', ['second', 'signs'], ['shift']),
      node('Add', ['shift', 'first'], [to]),
    ],
    constants: [floatList('signs', [-1, 1]), floatList('first', [1, 0])],
  }),
  meanVariance(to, width) {
    const { nodes, constants } = keepFirst('variance', to, width);
    const variance = [node('Add', ['raw', 'raw'], ['twice']), node('Exp', ['twice'], ['variance'])];
    return { nodes: [...variance, ...nodes], constants };
  },
  increments(to, width) {
    const { nodes, constants } = keepFirst('gaps', 'terms', width);
    return {
      nodes: [
        node('Softplus', ['raw'], ['soft']),
        node('Add', ['soft', 'least'], ['gaps']),
        ...nodes,
        node('CumSum', ['terms', 'axis'], [to]),
      ],
      constants: [
        ...constants,
        floatList('least', [LEAST_INCREMENT]),
        { name: 'axis', dataType: DataType.INT64, dims: [], int64s: [1] },
      ],
    };
  },
};

function classTensor(classes: readonly Label[]): TensorProto {
  const list = { name: 'classes', dims: [classes.length] };
  return classes.every(Number.isSafeInteger)
    ? { ...list, dataType: DataType.INT64, int64s: classes.map(Number) }
    : { ...list, dataType: DataType.STRING, strings: classes.map(String) };
}

function refuse(what: string): never {
  throw new EnsembleError(
    'INVALID_MODEL',
    `exportOnnx takes a tree, a forest, gradient boosting, or an AdaBoostClassifier or bagging of trees; received ${what}.`,
  );
}

/** The bytes of an ONNX file. Its input is the float32 matrix that `model.encode` gives. */
export function exportOnnx(model: AnyModel): Uint8Array {
  if (!isOurs(model)) refuse(show(model));
  const { name, fitted } = model[internals];
  const { predictor, outputs } = fitted();
  if (!(predictor instanceof AdditivePredictor))
    refuse(predictor.estimators ? `${name} of other estimators` : name);
  const { features, task } = model;
  const { classes, width } = outputs;
  const output = classes ? 'probabilities' : 'values';
  const { nodes, constants = [] } = LINK_PARTS[predictor.model.link](output, width);
  const results = [rowsOf(output, DataType.FLOAT, width)];
  if (classes) {
    const labels = classTensor(classes);
    constants.push(labels);
    nodes.push(
      node('ArgMax', [output], ['best'], intAttribute('axis', 1), intAttribute('keepdims', 0)),
      node('Gather', ['classes', 'best'], ['label']),
    );
    results.unshift(rowsOf('label', labels.dataType));
  }
  const factor = linkFactor(predictor.model);
  if (factor !== 1) {
    constants.push(floatList('factor', [factor]));
    nodes.unshift(node('Mul', ['sums', 'factor'], ['raw']));
  }
  const trees = node('TreeEnsembleRegressor', ['input'], [factor === 1 ? 'raw' : 'sums']);
  const attributes = treeAttributes(predictor.model, features);
  return encodeModel({
    irVersion: 7,
    producer: FORMAT,
    opsets: [
      { domain: '', version: 13 },
      { domain: ML_DOMAIN, version: 1 },
    ],
    graph: {
      name,
      nodes: [{ ...trees, domain: ML_DOMAIN, attributes }, ...nodes],
      initializers: constants,
      inputs: [rowsOf('input', DataType.FLOAT, features.length)],
      outputs: results,
    },
    metadata: writeMetadata({ task, features, outputs }),
  });
}
