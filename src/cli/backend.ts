import * as tf from '@tensorflow/tfjs-core';
import type { BackendName } from '../node/backends.js';
import { useBackend } from '../node/use-backend.js';

/** Loads the backend, if one is named. None is needed for trees on the CPU. */
export async function startBackend(name?: BackendName): Promise<void> {
  // Both print advice on start-up that is meant for those who write tfjs programs.
  tf.enableProdMode();
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '2';
  if (name) await useBackend(name);
}

export interface Ran {
  readonly engine: string;
  readonly backend: string;
}

export function describeEngine({ engine, backend }: Ran): string {
  return `engine ${engine}${backend === 'none' ? '' : `, backend ${backend}`}`;
}
