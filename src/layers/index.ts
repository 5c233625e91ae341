// Ensembles as tfjs layers, and networks as members of ensembles.
import * as tf from '@tensorflow/tfjs';
import { memberFormats } from '../ensemble/estimator.js';
import { EnsembleLayer } from './ensemble-layer.js';
import { FORMAT, readLayersEstimator } from './layers-estimator.js';

// Loading a saved layer or network member needs these two registrations. A program may import this
// entry for them alone, so package.json lists it under `sideEffects`.
tf.serialization.registerClass(EnsembleLayer);
memberFormats.set(FORMAT, readLayersEstimator);

export { ensembleLayer } from './ensemble-layer.js';
export { layersEstimator } from './layers-estimator.js';
export type { LayersEstimatorOptions, NetworkBuilder } from './train.js';
