// A damaged file gives an EnsembleError or a model that works. A hang or a huge allocation kills the run.
import { expect, test } from 'vitest';
import { randomStream } from '../src/core/random.js';
import { EnsembleError, fromJSON } from '../src/index.js';
import { importXGBoost } from '../src/interop/index.js';
import { importCase } from './helpers/import-check.mjs';
import { madeModels } from './helpers/imports.mjs';

const TRIALS = Number(process.env.DAMAGE_TRIALS ?? 500);
const TOKENS =
  '-1 0 1 2 7 0.5 -0 1e999 NaN 65536 2147483647 -2147483648 1e18 null true "" [] {} "x"';
const made = madeModels();
const find = (wanted) => made.find(({ name }) => name === wanted);

/** Cuts the file short, drops or repeats a piece, changes a byte, or replaces a number or string. */
function damage(bytes, random) {
  const below = (end) => Math.floor(random() * end);
  const pick = (list) => list[below(list.length)];
  const text = bytes.toString('latin1');
  const splice = (at, length, insert) =>
    Buffer.from(text.slice(0, at) + insert + text.slice(at + length), 'latin1');
  const at = below(text.length);
  const kind = below(8);
  if (kind === 0) return splice(at, Infinity, '');
  if (kind === 1) return splice(at, 1 + below(30), '');
  if (kind === 2) return splice(at, 0, text.slice(at, at + 1 + below(30)));
  if (kind === 3) return splice(at, 1, String.fromCharCode(below(256)));
  if (kind === 4) return splice(at, 1, pick('[]{}$#ZNTLlS\x7f\xff\0'));
  const tokens = [...text.matchAll(/-?\d[\d.]*(?:e[+-]?\d+)?|"\w*"(?!:)|\[[^[\]]*\]/gi)];
  if (tokens.length === 0) return bytes;
  const { index, 0: token } = pick(tokens);
  return splice(index, token.length, pick(TOKENS.split(' ')));
}

/** Most of a CatBoost file is settings that no reader looks at. */
function essentials({ library, file }) {
  if (library === 'lightgbm') return file.replace(/^\[(?!categorical_feature).*\n/gm, '');
  if (library !== 'catboost') return file;
  const json = JSON.parse(file);
  const { class_params, params } = json.model_info;
  const model_info = { class_params, params: { loss_function: params.loss_function } };
  return JSON.stringify({ ...json, model_info });
}

test.for([
  'xgboost-3.4 names',
  'xgboost-3.4 names in UBJSON',
  'xgboost-3.4 multi:softprob forest, stopped early',
  'xgboost-3.4 vector leaves',
  'xgboost-2.0 dart',
  'xgboost-1.7 codes in UBJSON',
  'lightgbm-4.7 regression on names',
  'lightgbm-4.7 regression on codes',
  'lightgbm-4.7 multiclassova',
  'catboost-1.2 RMSE on names',
  'catboost-1.2 MultiClass by Lossguide',
])('%s', (name) => {
  const each = find(name);
  const whole = Buffer.from(essentials(each));
  const random = randomStream(0, name);
  let refused = 0;
  for (let trial = 0; trial < TRIALS; trial++) {
    const once = damage(whole, random);
    let model;
    try {
      model = importCase({ ...each, file: trial % 4 ? once : damage(once, random) });
    } catch (error) {
      if (!(error instanceof EnsembleError)) throw error;
      refused++;
      continue;
    }
    const rows = [0, 1, NaN].map((value) => model.features.map(() => value));
    expect(fromJSON(model.toJSON()).predictSync(rows)).toHaveLength(rows.length);
  }
  expect(refused).toBeGreaterThan(TRIALS / 10);
  expect(refused).toBeLessThan(TRIALS);
});

test('UBJSON is refused wherever it is cut', () => {
  const { file } = find('xgboost-3.4 codes in UBJSON');
  for (let end = 2; end < file.length; end += 3)
    expect(() => importXGBoost(file.subarray(0, end))).toThrow(/ends early/);
});

test.for([
  ['a count beyond the file', '[#l\x7f\xff\xff\xff'],
  ['a count of values that take no bytes', '[$Z#l\x7f\xff\xff\xff}'],
  ['deep nesting', '['.repeat(100_000)],
])('UBJSON with %s is refused', ([, value]) => {
  expect(() => importXGBoost(Buffer.from(`{i\x01a${value}`, 'latin1'))).toThrow(/not whole UBJSON/);
});

test('a few digits cannot ask for much memory', () => {
  const { file } = find('xgboost-3.4 codes');
  for (const [from, to, words] of [
    [/"num_feature":"5","num_target"/, '"num_feature":"2000000000","num_target"', /2000000000/],
    [/"num_class":"0"/, '"num_class":"2000000000"', /num_class/],
    [/"categories":\[\d+/, '"categories":[2000000000', /category must be an integer from 0 to/],
  ])
    expect(() => importXGBoost(file.replace(from, to))).toThrow(words);

  const json = JSON.parse(file.replaceAll(/"categories":\[\d+/g, '"categories":[1000000'));
  const { model } = json.learner.gradient_booster;
  model.trees = Array(600).fill(model.trees[0]);
  model.tree_info = Array(600).fill(0);
  expect(() => importXGBoost(JSON.stringify(json))).toThrow(/splits add up to over/);
});
