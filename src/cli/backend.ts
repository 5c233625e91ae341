import * as tf from '@tensorflow/tfjs-core';
import type { BackendName } from '../node/backends.js';
import { useBackend } from '../node/use-backend.js';

/** Loads the tfjs backend, if one is named. Trees on the CPU need no backend. */
export async function startBackend(name?: BackendName): Promise<void> {
  // Silence the start-up advice of tfjs and native TensorFlow, which is meant for programmers.
  tf.enableProdMode();
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '2';
  if (name) await useBackend(name);
}

/** The engine and the tfjs backend that a job ran on. */
export interface Ran {
  readonly engine: string;
  readonly backend: string;
}

export function describeEngine({ engine, backend }: Ran): string {
  return `engine ${engine}${backend === 'none' ? '' : `, backend ${backend}`}`;
}
