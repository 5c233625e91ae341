// Opens a model file of any supported library, and detects the format from the contents.
import { readFile } from 'node:fs/promises';
import { EnsembleError, rethrowFrom } from '../core/errors.js';
import type { AnyModel } from '../ensemble/from-json.js';
import type { ImportOptions } from '../interop/index.js';
import { parseModelFile } from '../node/model-file.js';
import { FORMATS, type ModelFlags } from './flags.js';
import { invalidOption } from './wording.js';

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
  options: ImportOptions = {},
): Promise<{ model: AnyModel; format: Format }> {
  const bytes = await readFile(path);
  const format = from ?? formatOf(path, bytes);
  if (format === 'tfjs-ensemble' && Object.values(options).some(Boolean)) {
    throw invalidOption(
      `--feature-names, --classes and --categories are for imported models, and ${path} is ours.`,
    );
  }
  try {
    if (format === 'tfjs-ensemble') return { model: await parseModelFile(bytes), format };
    const { importXGBoost, importLightGBM, importCatBoost, importOnnx } = await import(
      '../interop/index.js'
    );
    const read = {
      xgboost: importXGBoost,
      lightgbm: importLightGBM,
      catboost: importCatBoost,
      onnx: importOnnx,
    }[format];
    return { model: read(bytes, options), format };
  } catch (error) {
    return rethrowFrom(path)(error);
  }
}
