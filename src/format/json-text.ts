// Writes and reads a model's JSON a tree at a time, so that a large model neither fills the JavaScript
// heap nor holds up the event loop. This file is loaded on demand.

import { spans } from '../core/math.js';
import { isRecord } from '../core/options.js';
import { checkpoint } from '../core/pause.js';
import { textCodecs } from '../core/runtime.js';
import { parseJson } from './model.js';
import { encodeValue, isTreeArray, type Saved } from './values.js';

const NUMBERS_PER_PIECE = 2 ** 14;
const BYTES_PER_PIECE = 2 ** 20;
/**
 * How a tree or a block of trees starts and ends, as `jsonPieces` and `JSON.stringify` write it. The start
 * cannot be inside a string, where its quotes would be escaped.
 */
const [TREE_START, TREE_END] = ['{"feature":[', ']}'];

/** Yields the text of `JSON.stringify(toJson(saved))`. */
export function* jsonPieces(saved: Saved): Generator<string> {
  if (isTreeArray(saved)) {
    yield '[';
    for (const [start, end] of spans(saved.length, NUMBERS_PER_PIECE)) {
      const numbers = saved.subarray(start, end);
      const text = numbers.join();
      // JSON has no word for Infinity.
      const items = text.includes('I')
        ? JSON.stringify(Array.from(numbers, encodeValue)).slice(1, -1)
        : text;
      yield start > 0 ? `,${items}` : items;
    }
    yield ']';
  } else if (typeof saved !== 'object' || saved === null) yield JSON.stringify(saved);
  else {
    const isList = Array.isArray(saved);
    let separator = '';
    yield isList ? '[' : '{';
    for (const [key, value] of Object.entries(saved)) {
      if (value === undefined) continue;
      yield isList ? separator : `${separator}${JSON.stringify(key)}:`;
      yield* jsonPieces(value);
      separator = ',';
    }
    yield isList ? ']' : '}';
  }
}

/** Parses one tree, with its arrays of numbers off the heap. Returns undefined if the text is no tree. */
function parseTree(text: string): object | undefined {
  try {
    const tree = JSON.parse(text);
    for (const [name, cells] of Object.entries(tree)) {
      if (Array.isArray(cells) && cells.every((cell) => typeof cell === 'number'))
        tree[name] = new Float64Array(cells);
    }
    return 'missingLeft' in tree ? tree : undefined;
  } catch {
    return undefined;
  }
}

/** Puts each tree where its placeholder is. They are only ever in the lists `trees` and `blocks`. */
function restoreTrees(json: unknown, trees: readonly object[]): void {
  const pending = [json];
  for (const next of pending) {
    if (typeof next !== 'object' || next === null) continue;
    for (const [key, value] of Object.entries(next)) {
      const index = isRecord(value) ? value[TREE_START] : undefined;
      if (typeof index === 'number') Reflect.set(next, key, trees[index]);
      else if (typeof value === 'object') pending.push(value);
    }
  }
}

/** Parses a model's JSON. Trees that are laid out otherwise, as with indents, are parsed with the rest. */
export async function parseJsonBytes(bytes: Uint8Array): Promise<unknown> {
  const decoder = new (textCodecs().TextDecoder)();
  const trees: object[] = [];
  let [outline, text] = ['', ''];
  for (const [from, to] of spans(bytes.length, BYTES_PER_PIECE)) {
    text += decoder.decode(bytes.subarray(from, to), { stream: to < bytes.length });
    let done = 0;
    for (;;) {
      await checkpoint();
      const start = text.indexOf(TREE_START, done);
      const end = start < 0 ? -1 : text.indexOf(TREE_END, start);
      // The text may stop in the middle of a tree, or of its start.
      const plainEnd = start < 0 ? Math.max(done, text.length - TREE_START.length) : start;
      outline += text.slice(done, plainEnd);
      done = plainEnd;
      if (end < 0) break;
      done = end + TREE_END.length;
      const tree = parseTree(text.slice(start, done));
      outline += tree
        ? JSON.stringify({ [TREE_START]: trees.push(tree) - 1 })
        : text.slice(start, done);
    }
    text = text.slice(done);
  }
  const json = parseJson(outline + text);
  restoreTrees(json, trees);
  return json;
}
