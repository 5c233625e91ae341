import { max, min } from 'd3-array';
import { type HierarchyPointNode, hierarchy, tree as tidyTree } from 'd3-hierarchy';
import { argMax, largest, sum } from '../core/math.js';
import { checkOptions, integer, type Rules } from '../core/options.js';
import type { Feature } from '../data/types.js';
import type { TreeNode } from '../tree/inspect.js';
import { BLUE, CORAL, GREY, MUTED, palette, RULE } from './colours.js';
import { formatCount, formatNumber, formatValue } from './format.js';
import { MARGIN, render, textRule } from './frame.js';
import { checkModel, checkThat, type PlottedModel } from './inputs.js';
import { label } from './label.js';
import { shorten } from './shorten.js';
import { type Attributes, type Content, element, line, tooltip } from './svg.js';
import { BOLD_WIDENING, textWidth, widest } from './text.js';

export interface TreePlotOptions {
  /** The heading. Default: the tree's number. `''` draws none. */
  readonly title?: string;
  /** The index of the tree to draw. Default: 0. */
  readonly tree?: number;
  /** How many levels of splits to draw, up to 12. Default: 3. */
  readonly maxDepth?: number;
}

interface TreeModel extends PlottedModel {
  readonly nTrees: number;
  tree(index: number): TreeNode[];
}

interface Box {
  /** The lines of text. The first line is bold and the last is muted. */
  readonly lines: readonly string[];
  readonly style: Attributes;
  /** A tooltip with the full text, for lines that are abridged. */
  readonly detail?: string;
}

/** A node that is drawn. `index` is its place in the tree's list of nodes. */
interface DrawnNode {
  readonly index: number;
  readonly box: Box;
  readonly width: number;
  readonly children?: DrawnNode[];
}

const RULES: Rules<TreePlotOptions> = {
  title: textRule,
  tree: integer(0),
  maxDepth: integer(1, 12),
};
const BOX_LINE_HEIGHT = 16;
const BOX_HEIGHT = 3 * BOX_LINE_HEIGHT + 10;
const LEVEL_HEIGHT = BOX_HEIGHT + 42;
const MAX_TEXT_WIDTH = 190;
const GAP = 12;
const MAX_LISTED = 3;
const GREY_BOX = { fill: GREY, 'fill-opacity': 0.1, stroke: GREY };

/** The box of a split, which states the test that sends a row left. */
function splitBox({ categories, threshold = NaN }: TreeNode, feature: Feature): Box {
  const box = (test: string): Box => ({ lines: [feature.name, test], style: GREY_BOX });
  if (!categories) {
    if (threshold >= Number.MAX_VALUE) return box('is present');
    const text = formatValue(feature, threshold);
    // An imported `x < 3` is kept as x ≤ 2.999…, and a 3 must not seem to go left.
    const isRoundedUp = Number(text.replace('−', '-').replaceAll(',', '')) > threshold;
    return box(`${isRoundedUp ? '<' : '≤'} ${text}`);
  }
  const goLeft = new Set(categories);
  const others = (feature.categories ?? []).filter((category) => !goLeft.has(category));
  if (categories.length === 0) return box('is missing');
  if (others.length === 0) return box('is present');
  const [verb, names] = others.length < categories.length ? ['is not', others] : ['is', categories];
  const listed = names.slice(0, names.length > MAX_LISTED ? MAX_LISTED - 1 : MAX_LISTED);
  const more = names.length > listed.length ? ` (+${names.length - listed.length})` : '';
  const room = (MAX_TEXT_WIDTH - textWidth(verb + more)) / listed.length - textWidth(', ');
  const whole = `${verb} ${listed.join(', ')}${more}`;
  const all = (feature.categories ?? categories).map(String);
  const short = `${verb} ${listed.map((name) => shorten(String(name), room, all)).join(', ')}${more}`;
  return {
    ...box(textWidth(whole) <= MAX_TEXT_WIDTH ? whole : short),
    detail: `${verb} ${names.join(', ')}`,
  };
}

/** The box of a leaf. `scale`, the largest |value[0]| of any node, gets the strongest tint. */
function leafBox(
  { value }: TreeNode,
  { classes }: PlottedModel,
  colours: readonly string[],
  scale: number,
): Box {
  const tinted = (colour: string, strength: number): Attributes => ({
    fill: colour,
    'fill-opacity': 0.06 + 0.34 * (strength || 0),
    stroke: colour,
  });
  const isShares = value.every((share) => share >= 0) && Math.abs(sum(value) - 1) < 1e-4;
  if (classes?.length === value.length && isShares) {
    const best = argMax(value, 0, value.length);
    const lines = [String(classes[best]), `${formatNumber(100 * value[best])}%`];
    return { lines, style: tinted(colours[best] ?? GREY, value[best]) };
  }
  const texts = value.map((each) => formatNumber(each));
  if (value.length === 1)
    return { lines: texts, style: tinted(value[0] > 0 ? CORAL : BLUE, Math.abs(value[0]) / scale) };
  const more = texts.length > 2 ? ` (+${texts.length - 2})` : '';
  const lines = [texts.slice(0, 2).join(', ') + more];
  return { lines, style: tinted(BLUE, 0.3), detail: texts.join(', ') };
}

/** The dashed box of a subtree below `maxDepth`. Some imported models give its root no value. */
function cutBox({ value }: TreeNode, asLeaf: Box, leaves: number): Box {
  const size = formatCount(leaves, 'leaf', 'leaves');
  const dashed = { 'stroke-dasharray': '4 3' };
  return value.every((each) => each === 0)
    ? { lines: [size], style: { ...GREY_BOX, ...dashed } }
    : { ...asLeaf, lines: [asLeaf.lines.join(' '), size], style: { ...asLeaf.style, ...dashed } };
}

function countLeaves(nodes: readonly TreeNode[]): number[] {
  const leaves = nodes.map(() => 1);
  // Children come after their parent.
  for (let index = nodes.length - 1; index >= 0; index--) {
    const { left, right } = nodes[index];
    if (left !== undefined && right !== undefined) leaves[index] = leaves[left] + leaves[right];
  }
  return leaves;
}

function boxWidth({ lines }: Box): number {
  const text = Math.max(BOLD_WIDENING * textWidth(lines[0]), widest(lines), 44);
  return Math.min(text, MAX_TEXT_WIDTH) + 16;
}

/** `names` are the model's features and classes, which a shortened line must be told from. */
function drawBox(box: Box, x: number, top: number, names: readonly string[]): Content {
  const { lines, style, detail } = box;
  const width = boxWidth(box);
  const first = top + (BOX_HEIGHT - (lines.length - 1) * BOX_LINE_HEIGHT) / 2;
  return element(
    'g',
    { class: 'node' },
    detail && tooltip(detail),
    element('rect', { x: x - width / 2, y: top, width, height: BOX_HEIGHT, rx: 7, ...style }),
    lines.map((text, index) =>
      label(text, x, first + index * BOX_LINE_HEIGHT, {
        anchor: 'middle',
        room: MAX_TEXT_WIDTH,
        among: index === 0 ? names : undefined,
        bold: index === 0,
        attributes: index > 0 && index === lines.length - 1 ? MUTED : undefined,
      }),
    ),
  );
}

/** Draws the elbow line from a split to one child, labelled "yes" or "no". */
function drawBranch(
  x: number,
  toX: number,
  top: number,
  isYes: boolean,
  takesMissing: boolean,
): Content {
  const [from, to] = [top + BOX_HEIGHT, top + LEVEL_HEIGHT];
  const bend = from + 14;
  const style = { class: 'branch', ...RULE };
  return [
    isYes && line(x, from, x, bend, style),
    line(x, bend, toX, bend, style),
    line(toX, bend, toX, to, style),
    label(`${isYes ? 'yes' : 'no'}${takesMissing ? '*' : ''}`, toX + (isYes ? -5 : 5), to - 13, {
      anchor: isYes ? 'end' : undefined,
      attributes: { class: 'answer', ...MUTED },
    }),
  ];
}

/**
 * Draws one of a model's trees, as wide as the tree needs.
 *
 * @param model A fitted model that has trees of its own.
 * @param options The heading, the index of the tree, and how many levels to draw.
 * @returns SVG text.
 * @example
 * ```js
 * const svg = plotTree(model, { tree: 1, maxDepth: 2 });
 * svg.slice(0, 4); // '<svg'
 * ```
 */
export function plotTree(model: TreeModel, options: TreePlotOptions = {}): string {
  const { title, tree = 0, maxDepth = 3 } = checkOptions('plotTree', RULES, options);
  checkModel('plotTree', model);
  checkThat(typeof model.tree === 'function', 'The model of plotTree', 'one with trees', model);
  const nodes = model.tree(tree);
  const leaves = countLeaves(nodes);
  const scale = largest(nodes.map(({ value }) => Math.abs(value[0])));

  const { classes = [], nTrees } = model;
  const colours = palette(classes.length);

  const describe = (index: number, depth: number): DrawnNode => {
    const node = nodes[index];
    const below = [node.left, node.right].filter((child) => child !== undefined);
    const isCut = below.length > 0 && depth === maxDepth;
    const box = isCut
      ? cutBox(node, leafBox(node, model, colours, scale), leaves[index])
      : node.feature === undefined
        ? leafBox(node, model, colours, scale)
        : splitBox(
            node,
            node.derived
              ? { name: node.derived, type: node.categories ? 'category' : 'number' }
              : model.features[node.feature],
          );
    // Some imported models come without counts.
    const rows = nodes[0].count > 0 ? [formatCount(Math.round(node.count), 'row')] : [];
    const counted = { ...box, lines: [...box.lines, ...rows] };
    const children = isCut ? undefined : below.map((child) => describe(child, depth + 1));
    return { index, box: counted, width: boxWidth(counted), children };
  };
  const root = tidyTree<DrawnNode>()
    .nodeSize([1, LEVEL_HEIGHT])
    .separation((a, b) => (a.data.width + b.data.width) / 2 + GAP)(hierarchy(describe(0, 0)));
  const names = [...model.features.map(({ name }) => name), ...classes.map(String)];
  const draw = ({ data, x, y, children = [] }: HierarchyPointNode<DrawnNode>): Content => [
    drawBox(data.box, x, y, names),
    children.map((child, side) => {
      const takesMissing = nodes[data.index].missing === (side === 0 ? 'left' : 'right');
      return [drawBranch(x, child.x, y, side === 0, takesMissing), draw(child)];
    }),
  ];

  const isOfOneClass = classes.length > 2 && nodes[0].value.length === 1;
  const name =
    (nTrees > 1 ? `Tree ${tree} of ${nTrees}` : 'Decision tree') +
    (isOfOneClass ? `, for class ${classes[tree % classes.length]}` : '');
  const note = nodes.length > 1 ? '* Missing values go this way' : undefined;
  const left = min(root, ({ x, data }) => x - data.width / 2) ?? 0;
  const span = (max(root, ({ x, data }) => x + data.width / 2) ?? 0) - left;
  const heading = Math.min(BOLD_WIDENING * widest([title ?? name, note ?? '']), 480);
  const width = Math.max(span, heading) + 2 * MARGIN;
  root.each((node) => {
    node.x += (width - span) / 2 - left;
  });
  const height = root.height * LEVEL_HEIGHT + BOX_HEIGHT;
  return render({ name, note, width, height, content: draw(root) }, title);
}
