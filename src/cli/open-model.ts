// Opens a model file of any supported library, and detects the format from the contents.
import { readFile } from 'node:fs/promises';
import { EnsembleError, rethrowFrom } from '../core/errors.js';
import { loadModel } from '../ensemble/load-model.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import type { ImportOptions, XGBoostOptions } from '../interop/imported.js';
import { FORMATS, type ModelFlags } from './flags.js';
import { say } from './terminal.js';
import { flagOf, invalidOption } from './wording.js';

type Format = NonNullable<ModelFlags['from']> | 'tfjs-ensemble';

/** For each format, a pattern that only its first bytes match, when read as Latin-1. */
const SIGNATURES: [Format, RegExp][] = [
  // A ModelProto starts with the byte 0x08, the tag of field 1 (`ir_version`).
  ['onnx', /^[\b]/],
  // The first key is `format` as saved, `estimator` if the keys were sorted, `layout` in binary.
  ['tfjs-ensemble', /^\W*\{\s*"(format|estimator|layout)"/],
  ['lightgbm', /^\W*tree\s+version=|^\W*\{\s*"name"\s*:\s*"tree"/],
  ['xgboost', /^\W*\{.{0,200}learner/s],
  ['catboost', /^CBM1|"(features_info|model_info|oblivious_trees|ctr_data)"/],
];
const HEAD_BYTES = 4096;
const ONLY_XGBOOST = ['allRounds', 'zeroIsMissing'];

function formatOf(path: string, bytes: Buffer): Format {
  const head = bytes.toString('latin1', 0, HEAD_BYTES);
  for (const [format, pattern] of SIGNATURES) if (pattern.test(head)) return format;
  throw new EnsembleError(
    'INVALID_MODEL',
    `${path} does not look like a model, which comes before the data. If it is one, give --from ` +
      `${FORMATS.join(' or ')}.`,
  );
}

export async function openModel(
  path: string,
  { from }: ModelFlags,
  options: ImportOptions & XGBoostOptions = {},
): Promise<{ model: AnyModel; format: Format }> {
  const bytes = await readFile(path);
  const format = from ?? formatOf(path, bytes);
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const refused = given.find(
    ([name]) => format === 'tfjs-ensemble' || (format !== 'xgboost' && ONLY_XGBOOST.includes(name)),
  );
  if (refused) {
    const kind = ONLY_XGBOOST.includes(refused[0]) ? "XGBoost's" : 'imported';
    const whose = format === 'tfjs-ensemble' ? 'ours' : `from ${format}`;
    throw invalidOption(`${flagOf(refused[0])} is for ${kind} models, and ${path} is ${whose}.`);
  }
  try {
    if (format === 'tfjs-ensemble') return { model: await loadModel(bytes), format };
    const { importXGBoost, importLightGBM, importCatBoost, importOnnx } = await import(
      '../interop/index.js'
    );
    const read: (file: Uint8Array, options: object) => AnyModel = {
      xgboost: importXGBoost,
      lightgbm: importLightGBM,
      catboost: importCatBoost,
      onnx: importOnnx,
    }[format];
    const model = read(bytes, Object.fromEntries(given));
    const note = (await import('../interop/imported.js')).importNotes.get(model);
    if (note) say(`note: ${note.replace('the allRounds option', 'convert --all-rounds')}`);
    return { model, format };
  } catch (error) {
    if (error instanceof EnsembleError)
      error.message = error.message.replace(
        /\b(?:in )?option categories/,
        'with convert --categories',
      );
    return rethrowFrom(path)(error);
  }
}
