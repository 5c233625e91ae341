import { compact } from '../ensemble/compact.js';
import type { ImportOptions, XGBoostOptions } from '../interop/imported.js';
import { saveModelFile } from '../node/model-file.js';
import { writeAtomically } from '../node/write-atomically.js';
import { checkFiles } from './files.js';
import type { ModelFlags } from './flags.js';
import { interruptible } from './interrupt.js';
import { openModel } from './open-model.js';
import { print } from './terminal.js';
import { invalidOption } from './wording.js';

interface ConvertFlags
  extends ModelFlags,
    XGBoostOptions,
    Pick<ImportOptions, 'featureNames' | 'categories'> {
  readonly out: string;
  readonly classes?: string[];
  readonly compact?: boolean;
}

export async function convert(path: string, flags: ConvertFlags): Promise<void> {
  const { out, featureNames, categories, allRounds, zeroIsMissing } = flags;
  await checkFiles([path], { '--out': out });
  const areNumbers = flags.classes?.every((label) => String(Number(label)) === label);
  const classes = areNumbers ? flags.classes?.map(Number) : flags.classes;
  const { model, format } = await openModel(path, flags, {
    featureNames,
    classes,
    categories,
    allRounds,
    zeroIsMissing,
  });
  const to = /\.onnx$/i.test(out) ? 'onnx' : 'tfjs-ensemble';
  if (flags.compact && to === 'onnx')
    throw invalidOption('--compact is for our own format, not ONNX.');
  await interruptible(async () =>
    to === 'onnx'
      ? writeAtomically(out, (await import('../interop/index.js')).exportOnnx(model))
      : saveModelFile(flags.compact ? compact(model) : model, out),
  );
  const features = model.features.map(({ name }) => name);
  const result = {
    from: format,
    to,
    out,
    estimator: model.algorithm.name,
    task: model.task,
    features,
  };
  print(flags, result, [`Converted a ${result.estimator} from ${format} to ${to}: ${out}`]);
}
