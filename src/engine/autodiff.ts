import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';

/**
 * Imports tfjs if no gradients are registered: tfjs-core has none, and a program may load only
 * that.
 */
export async function requireGradients(): Promise<void> {
  // The name is a variable so that bundlers leave it alone.
  const name = '@tensorflow/tfjs';
  try {
    if (!tf.getGradient(tf.Add)) await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
  } catch (cause) {
    throw new EnsembleError(
      'ENGINE_UNAVAILABLE',
      `A loss given as a function needs tfjs's gradients. Import ${name} first.`,
      { cause },
    );
  }
}
