// Each link function as standard ONNX operators, which export writes and import recognises.
import { LEAST_INCREMENT, LINKS, type LinkName } from '../../loss/link.js';
import { tensorNumbers } from './attributes.js';
import { type AttributeProto, DataType, type NodeProto, type TensorProto } from './proto.js';
import { intAttribute } from './write-trees.js';

export interface Subgraph {
  readonly nodes: NodeProto[];
  readonly constants?: TensorProto[];
}

export function node(
  opType: string,
  inputs: string[],
  outputs: string[],
  ...attributes: AttributeProto[]
): NodeProto {
  return { opType, inputs, outputs, attributes };
}

export function floatList(name: string, floats: number[]): TensorProto {
  return { name, dataType: DataType.FLOAT, dims: [floats.length], floats };
}

export function integerList(name: string, int64s: number[]): TensorProto {
  return { name, dataType: DataType.INT64, dims: [int64s.length], int64s };
}

/** Writes to `to` the first column of `raw` and the other columns of `rest`. */
function keepFirst(rest: string, to: string, width: number): Required<Subgraph> {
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

/** For each link, the subgraph that computes the value named `to` from the value named `raw`. */
export const LINK_PARTS: Record<LinkName, (to: string, width: number) => Subgraph> = {
  identity: (to) => ({ nodes: [node('Identity', ['raw'], [to])] }),
  exponential: (to) => ({ nodes: [node('Exp', ['raw'], [to])] }),
  softmax: (to) => ({ nodes: [node('Softmax', ['raw'], [to], intAttribute('axis', 1))] }),
  logistic: (to) => ({
    nodes: [node('Mul', ['raw', 'signs'], ['logits']), node('Sigmoid', ['logits'], [to])],
    constants: [floatList('signs', [-1, 1])],
  }),
  sorted: (to, width) => ({
    nodes: [node('TopK', ['raw', 'width'], [to, 'order'], intAttribute('largest', 0))],
    constants: [integerList('width', [width])],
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

const NAMES = Object.keys(LINK_PARTS) as LinkName[];

export function isLinkOperator(opType: string): boolean {
  return NAMES.some((link) => LINK_PARTS[link]('', 1).nodes.some((step) => step.opType === opType));
}

function sameTensor(wanted: TensorProto, found: TensorProto | undefined): boolean {
  if (!found || `${found.dims ?? []}` !== `${wanted.dims}`) return false;
  const values = tensorNumbers(found);
  return tensorNumbers(wanted).every((value, index) => Math.fround(value) === values[index]);
}

function signature({ domain, opType, inputs = [], attributes = [] }: NodeProto): string {
  const settings = attributes.map(({ name, int }) => [name, int]);
  return JSON.stringify([domain || '', opType, inputs.length, settings]);
}

type Constants = (name: string) => TensorProto | undefined;

/** Whether the nodes from index `start` match `subgraph`, whatever their values are named. */
function matches(
  subgraph: Subgraph,
  nodes: readonly NodeProto[],
  start: number,
  constant: Constants,
): boolean {
  const names = new Map([['raw', nodes[start].inputs?.[0]]]);
  return subgraph.nodes.every((step, offset) => {
    const found = nodes[start + offset];
    if (!found || signature(found) !== signature(step)) return false;
    const wired = (found.inputs ?? []).every((name, index) => {
      const wanted = step.inputs?.[index] ?? '';
      const tensor = subgraph.constants?.find((each) => each.name === wanted);
      return tensor ? sameTensor(tensor, constant(name)) : name === names.get(wanted);
    });
    names.set(step.outputs?.[0] ?? '', found.outputs?.[0]);
    return wired;
  });
}

/** Finds the link with the longest subgraph that matches at `start`, given `width` raw outputs. */
export function findLink(
  nodes: readonly NodeProto[],
  start: number,
  width: number,
  constant: Constants,
): { link: LinkName; length: number } | undefined {
  return NAMES.filter((link) => (LINKS[link].rawWidth ?? width) === width)
    .map((link) => ({ link, subgraph: LINK_PARTS[link]('', width) }))
    .filter(({ subgraph }) => matches(subgraph, nodes, start, constant))
    .map(({ link, subgraph }) => ({ link, length: subgraph.nodes.length }))
    .sort((a, b) => b.length - a.length)[0];
}
