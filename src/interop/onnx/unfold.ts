// Converts ONNX's graph of nodes to trees, copying shared nodes so that each has one parent.
import { largest } from '../../core/math.js';
import { setWords, type Tree } from '../../tree/tree.js';
import { float32AtMost, float64Below } from '../thresholds.js';
import { buildTree, type ForeignNode, type ForeignSplit } from '../tree-builder.js';
import type { GraphModel } from './read-graph.js';
import { type Branch, branchOf, type Leaf } from './read-nodes.js';

export interface UnfoldSettings {
  /** [features] for a categorical feature, a map from each input value to its category code. */
  readonly codes: readonly (ReadonlyMap<number, number> | undefined)[];
  /** Whether hit rates are training weights, as `exportOnnx` writes. Other converters write 1. */
  readonly weighted: boolean;
  /** Counts numbers that are about to be stored or visited, and throws past the size limit. */
  readonly reserve: (numbers: number) => void;
}

/** The size that `reserve` is charged for a node, besides its leaf values. */
const NUMBERS_PER_NODE = 16;

/** A `ForeignSplit`. Its children index the graph until `unfold` renumbers them. */
type Split = Omit<ForeignSplit, 'value'>;

class Unfolder {
  private readonly nodes: (Leaf | Branch)[];
  private readonly float32: boolean;
  private readonly settings: UnfoldSettings;

  constructor({ nodes, float32 }: GraphModel, settings: UnfoldSettings) {
    this.nodes = [...nodes];
    this.float32 = float32;
    this.settings = settings;
  }

  /** The tree rooted at `root`, breadth first, with a copy of a shared node for each path to it. */
  unfold(root: number): (Leaf | Split)[] {
    const queue = [root];
    const tree: (Leaf | Split)[] = [];
    for (const index of queue) {
      const node = this.convertNode(index);
      if ('votes' in node) tree.push(node);
      else {
        tree.push({ ...node, left: queue.length, right: queue.length + 1 });
        queue.push(node.left, node.right);
      }
    }
    return tree;
  }

  /** Converts a node to a leaf or split, skipping branches that send every row the same way. */
  private convertNode(start: number): Leaf | Split {
    const { codes, reserve, weighted } = this.settings;
    for (let index = start; ; ) {
      reserve(NUMBERS_PER_NODE);
      const node = this.nodes[index];
      if ('votes' in node) return node;
      const { feature, test, values, missingPasses, pass, fail } = node;
      const known = codes[feature];
      const weight = weighted ? this.nodes[start].hitRate : 0;
      if (pass === fail || (values.length === 0 && !missingPasses)) index = fail;
      else if (known) return { weight, ...this.categorySplit(node, known) };
      else if (test === 'in') index = this.addIntervals(node);
      else {
        const bound = test === '<' ? float64Below(values[0]) : values[0];
        const threshold = this.float32 ? float32AtMost(bound) : bound;
        return { weight, feature, threshold, missingLeft: missingPasses, left: pass, right: fail };
      }
    }
  }

  /** Makes one categorical split from a comparison, or from equality tests with one true child. */
  private categorySplit(first: Branch, known: ReadonlyMap<number, number>): Split {
    const { feature, test, pass } = first;
    const [bound] = first.values;
    const codes: number[] = [];
    let { fail, missingPasses } = first;
    if (test !== 'in') {
      this.settings.reserve(known.size);
      for (const [value, code] of known)
        if (test === '<' ? value < bound : value <= bound) codes.push(code);
    }
    let next: Leaf | Branch = first;
    while ('test' in next && next.test === 'in' && next.feature === feature && next.pass === pass) {
      this.settings.reserve(1 + next.values.length);
      for (const value of next.values) {
        const code = known.get(value);
        if (code !== undefined) codes.push(code);
      }
      missingPasses ||= next.missingPasses;
      fail = next.fail;
      next = this.nodes[fail];
    }
    this.settings.reserve(setWords(Math.max(0, largest(codes))));
    return { feature, codes, missingLeft: missingPasses, left: pass, right: fail };
  }

  /**
   * Rewrites a numeric feature's set test as a chain of comparisons, two for each value, and
   * returns the index of the first new node.
   */
  private addIntervals({ feature, values, missingPasses, pass, fail }: Branch): number {
    const add = (mode: string, value: number, sides: [number, number], missing = false): number => {
      this.settings.reserve(NUMBERS_PER_NODE);
      const given = { feature, values: [value], pass: sides[0], fail: sides[1] };
      return this.nodes.push(branchOf(mode, { ...given, missingPasses: missing })) - 1;
    };
    if (values.length === 0) return add('BRANCH_LEQ', Infinity, [fail, pass]);
    let rest = fail;
    for (const value of Float64Array.from(values).sort().reverse()) {
      rest = add('BRANCH_LEQ', value, [pass, rest], missingPasses);
      rest = add('BRANCH_LT', value, [fail, rest]);
    }
    return rest;
  }
}

/**
 * Builds the trees. If tree t adds only to output t mod width, as in boosting, leaves are scalar.
 */
export function unfoldTrees(
  model: GraphModel,
  settings: UnfoldSettings,
): { trees: Tree[]; groups: number } {
  const { roots, width, average } = model;
  const unfolder = new Unfolder(model, settings);
  const unfolded = roots.map((root) => unfolder.unfold(root));
  const leaves = unfolded.map((nodes) => nodes.filter((node) => 'votes' in node));
  for (const { votes } of leaves.flat()) settings.reserve(votes.length);
  const isRoundRobin =
    !average &&
    roots.length % width === 0 &&
    leaves.every((list, tree) =>
      list.every(({ votes }) => votes.every(([output]) => output === tree % width)),
    );
  const leafWidth = isRoundRobin ? 1 : width;
  const trees = unfolded.map((nodes, index) => {
    settings.reserve(nodes.length * leafWidth);
    const foreign = nodes.map((node): ForeignNode => {
      if (!('votes' in node)) return node;
      const value = new Array<number>(leafWidth).fill(0);
      for (const [output, vote] of node.votes) value[output % leafWidth] += vote;
      return { value, weight: settings.weighted ? node.hitRate : 0 };
    });
    return buildTree(foreign, leafWidth, `tree ${index} of the ONNX model`);
  });
  return { trees, groups: width / leafWidth };
}
