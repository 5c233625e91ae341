// From ONNX's graph of nodes to our trees, in which every node has one parent.
import { largest } from '../../core/math.js';
import { setWords, type Tree } from '../../tree/tree.js';
import { float32AtMost, float64Below } from '../thresholds.js';
import { buildTree, type ForeignNode, type ForeignSplit } from '../tree-builder.js';
import type { Reading } from './read-graph.js';
import { type Branch, branchOf, type Leaf } from './read-nodes.js';

export interface UnfoldSettings {
  /** [features] for a category feature, the code of each value that the input holds. */
  readonly codes: readonly (ReadonlyMap<number, number> | undefined)[];
  /** Whether hit rates are training weights. Converters write ones. */
  readonly weighted: boolean;
  /** Is told how many numbers are about to be stored or visited, and throws at too many. */
  readonly reserve: (numbers: number) => void;
}

/** What a node takes besides its value. */
const NUMBERS_PER_NODE = 16;

/** A `ForeignSplit` whose children are still nodes of the graph. */
type Split = Omit<ForeignSplit, 'value'>;

class Unfolder {
  private readonly nodes: (Leaf | Branch)[];
  private readonly float32: boolean;
  private readonly settings: UnfoldSettings;

  constructor({ nodes, float32 }: Reading, settings: UnfoldSettings) {
    this.nodes = [...nodes];
    this.float32 = float32;
    this.settings = settings;
  }

  /** The tree under `root`, with a copy of each shared node for each way to reach it. */
  unfold(root: number): (Leaf | Split)[] {
    const queue = [root];
    const tree: (Leaf | Split)[] = [];
    for (const index of queue) {
      const node = this.lower(index);
      if ('votes' in node) tree.push(node);
      else {
        tree.push({ ...node, left: queue.length, right: queue.length + 1 });
        queue.push(node.left, node.right);
      }
    }
    return tree;
  }

  /** The leaf or split of ours that does what a node does. */
  private lower(start: number): Leaf | Split {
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

  /** One split for a whole chain of equality tests that lead to the same child. */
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
    let link: Leaf | Branch = first;
    while ('test' in link && link.test === 'in' && link.feature === feature && link.pass === pass) {
      this.settings.reserve(1 + link.values.length);
      for (const value of link.values) {
        const code = known.get(value);
        if (code !== undefined) codes.push(code);
      }
      missingPasses ||= link.missingPasses;
      fail = link.fail;
      link = this.nodes[fail];
    }
    this.settings.reserve(setWords(Math.max(0, largest(codes))));
    return { feature, codes, missingLeft: missingPasses, left: pass, right: fail };
  }

  /** Adds comparisons that test a number for each of a branch's values, and returns the first. */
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

/** Where tree t adds only to output t mod width, as a booster's do, a leaf needs one number. */
export function unfoldTrees(
  reading: Reading,
  settings: UnfoldSettings,
): { trees: Tree[]; groups: number } {
  const { roots, width, average } = reading;
  const unfolder = new Unfolder(reading, settings);
  const unfolded = roots.map((root) => unfolder.unfold(root));
  const leaves = unfolded.map((nodes) => nodes.filter((node) => 'votes' in node));
  for (const { votes } of leaves.flat()) settings.reserve(votes.length);
  const takeTurns =
    !average &&
    roots.length % width === 0 &&
    leaves.every((list, tree) =>
      list.every(({ votes }) => votes.every(([output]) => output === tree % width)),
    );
  const leafWidth = takeTurns ? 1 : width;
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
