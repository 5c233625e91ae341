import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import type { Feature, Matrix } from '../data/types.js';
import { activeBackend } from '../engine/backend.js';
import { type Engine, outputWidth, type Traversal } from '../engine/engine.js';
import { ResidentForest } from '../engine/resident-forest.js';
import { type Job, obstacle, selectEngine, selectThreads, traverseSync } from '../engine/select.js';
import { type AdditiveModel, readAdditiveModel, writeAdditiveModel } from '../format/forest.js';
import type { Json } from '../format/values.js';
import { LINKS, type Link } from '../loss/link.js';
import type { Tree } from '../tree/tree.js';
import type { Prediction, Predictor, Request } from './predictor.js';

function engineFor({ engine, preferred }: Request, job: Job): Engine {
  // A model trained on one machine's GPU must still predict on another's CPU.
  const fallback = preferred === 'auto' || obstacle(preferred, job) ? 'auto' : preferred;
  return selectEngine(engine ?? fallback, job);
}

/** Predicts link(baseline + Σ trees). */
export class AdditivePredictor implements Predictor {
  readonly width: number;
  readonly trees: readonly Tree[];
  private readonly model: AdditiveModel;
  private readonly link: Link;
  private readonly resident: ResidentForest;

  static read(json: unknown, features: readonly Feature[]): AdditivePredictor {
    return new AdditivePredictor(readAdditiveModel(json, 'model', features));
  }

  constructor(model: AdditiveModel) {
    this.model = model;
    this.link = LINKS[model.link];
    this.resident = new ResidentForest(model.forest);
    this.trees = model.forest.trees;
    this.width = this.link.width(model.baseline.length);
  }

  async predict(x: Matrix, request: Request): Promise<Prediction> {
    const traversal = this.traversal(request);
    const job: Job = { kind: 'predict', size: x.shape[0] * traversal.trees };
    const engine = engineFor(request, job);
    const backend = activeBackend();
    const threads = selectThreads(request.threads, job);
    const sums = await engine.traverse(this.resident, x, {
      ...traversal,
      threads,
      signal: request.signal,
    });
    return { ...this.finish(sums, request), engine: engine.name, backend };
  }

  predictSync(x: Matrix, request: Request): Matrix {
    return this.finish(traverseSync(this.resident, x, this.traversal(request)), request);
  }

  predictTensor(x: tf.Tensor2D, request: Request): tf.Tensor2D {
    const { output = 'value' } = request;
    const traversal = this.traversal(request);
    const engine = engineFor(request, {
      kind: 'predict',
      size: x.shape[0] * traversal.trees,
      resident: true,
    });
    if (x.shape[0] === 0) {
      return tf.zeros([0, output === 'value' ? this.width : outputWidth(this.resident, traversal)]);
    }
    const sums = engine.traverseTensor(this.resident, x, traversal);
    if (output === 'leaf') return sums;
    const raw = tf.add<tf.Tensor2D>(sums, [...this.model.baseline]);
    return output === 'raw' ? raw : this.link.applyTensor(raw);
  }

  toJSON(): Json {
    return writeAdditiveModel(this.model);
  }

  dispose(): void {
    this.resident.dispose();
  }

  private traversal({ iterations, output }: Request): Traversal {
    const { trees, groups } = this.model.forest;
    const rounds = trees.length / groups;
    if (iterations !== undefined && iterations > rounds) {
      throw new EnsembleError(
        'INVALID_OPTION',
        `Option iterations must be at most the model's ${rounds} rounds; received ${iterations}.`,
      );
    }
    return { trees: (iterations ?? rounds) * groups, leaves: output === 'leaf' };
  }

  private finish(sums: Matrix, { output = 'value' }: Request): Matrix {
    if (output === 'leaf') return sums;
    const { data } = sums;
    const { baseline } = this.model;
    for (let column = 0; column < baseline.length; column++) {
      for (let i = column; i < data.length; i += baseline.length) data[i] += baseline[column];
    }
    return output === 'raw' ? sums : this.link.apply(sums);
  }
}
