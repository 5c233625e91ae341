// The ONNX metadata entry for what a graph cannot express: the task, features and classes.
import { EnsembleError, messageOf } from '../../core/errors.js';
import type { Feature, Task } from '../../data/types.js';
import { FORMAT, type Outputs, readModel, writeModel } from '../../format/model.js';
import type { ModelProto } from './proto.js';

interface Metadata {
  readonly task: Task;
  readonly features: readonly Feature[];
  readonly outputs: Outputs;
}

const TASKS: readonly Task[] = ['classification', 'regression', 'ranking'];

/**
 * Reuses the saved-model JSON, with no trees and with the task in place of the estimator's name.
 */
export function writeMetadata({ task, features, outputs }: Metadata): ModelProto['metadata'] {
  const saved = { estimator: task, options: {}, features, outputs, summary: {}, model: null };
  return [{ key: FORMAT, value: JSON.stringify(writeModel(saved)) }];
}

export function readMetadata({ metadata = [] }: ModelProto): Metadata | undefined {
  const entry = metadata.find(({ key }) => key === FORMAT);
  if (!entry) return undefined;
  try {
    const { estimator, features, outputs } = readModel(entry.value, TASKS);
    return { task: estimator as Task, features, outputs };
  } catch (cause) {
    const message = `The ONNX model's ${FORMAT} metadata is damaged. ${messageOf(cause)}`;
    throw new EnsembleError('INVALID_MODEL', message, { cause });
  }
}
