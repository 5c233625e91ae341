import * as tf from '@tensorflow/tfjs-core';
import { invalidData } from '../core/errors.js';
import { sum } from '../core/math.js';
import { isFloat32, isList, isTensor } from '../data/matrix.js';
import { isSparse } from '../data/sparse.js';
import type { Feature, Matrix } from '../data/types.js';
import { activeBackend } from '../engine/backend.js';
import { outputWidth, type Traversal } from '../engine/engine.js';
import { countNodes } from '../engine/packed-forest.js';
import { ResidentForest } from '../engine/resident-forest.js';
import { type Job, selectThreads, traverseSync } from '../engine/select.js';
import {
  type AdditiveModel,
  checkLinkSuits,
  countCategories,
  linkFactor,
  readAdditiveModel,
  writeAdditiveModel,
} from '../format/forest.js';
import type { Saved } from '../format/values.js';
import { LINKS, type Link } from '../loss/link.js';
import { leafWidthOf } from '../tree/leaf-values.js';
import type { Tree, Votes } from '../tree/tree.js';
import type { ReadContext } from './algorithm.js';
import {
  engineFor,
  type Prediction,
  type Predictor,
  type Request,
  roundsFor,
} from './predictor.js';

/** A tree of n nodes has (n + 1) / 2 leaves. */
function meanLeaves({ forest }: ResidentForest): number {
  return (countNodes(forest) / forest.trees.length + 1) / 2;
}

/** Returns a number for each row, or for each row and raw output. */
function readOffset(
  offset: NonNullable<Request['offset']>,
  [rows, width]: readonly number[],
): number[] {
  const given: unknown[] = Array.from(
    isTensor(offset) ? offset.dataSync() : (offset as ArrayLike<unknown>),
  );
  const numbers = given.flatMap((row) => (isList(row) ? Array.from(row) : row)) as number[];
  if ([rows, rows * width].includes(numbers.length) && numbers.every(Number.isFinite))
    return numbers;
  throw invalidData(
    `Option offset must hold a finite number for each of ${rows} rows, or ${width} for each.`,
  );
}

/** Predicts link(baseline + Σ trees), or the trees' weighted vote. */
export class AdditivePredictor implements Predictor {
  readonly takesSparse = true;
  readonly width: number;
  readonly trees: readonly Tree[];
  readonly model: AdditiveModel;
  private readonly link: Link;
  readonly resident: ResidentForest;

  static read(json: unknown, { features, outputs }: ReadContext): AdditivePredictor {
    const model = readAdditiveModel(json, 'model', features);
    // A model from ONNX may have the classes' shares in its leaves. A booster's leaves add to log-odds.
    const { trees, groups } = model.forest;
    const holdsShares =
      groups === 1 || trees.every(({ gain }) => gain.every((value) => value === 0));
    checkLinkSuits(model.link, outputs, holdsShares);
    return new AdditivePredictor(model);
  }

  /** Returns a predictor of the trees' weighted vote. Each leaf holds all the outputs. */
  static voting(
    trees: readonly Tree[],
    votes: Votes,
    features: readonly Feature[],
  ): AdditivePredictor {
    const leafWidth = leafWidthOf(trees[0]);
    const forest = {
      trees,
      groups: 1,
      leafWidth,
      categoryCounts: countCategories(features),
      votes,
    };
    return new AdditivePredictor({
      forest,
      baseline: new Array<number>(leafWidth).fill(0),
      link: 'identity',
    });
  }

  static ofTree(tree: Tree, features: readonly Feature[]): AdditivePredictor {
    return AdditivePredictor.voting([tree], { hard: false, weights: [1] }, features);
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
    const [rows, features] = x.shape;
    const work = {
      rows,
      features,
      width: outputWidth(this.resident, traversal),
      trees: traversal.trees,
      leaves: this.resident.onHost(meanLeaves),
      isFloat32: isFloat32(x.data),
    };
    const job: Job = {
      kind: 'predict',
      size: rows * work.trees,
      work,
      threads: request.threads,
      sparse: isSparse(x),
    };
    const engine = engineFor(request, job);
    const backend = activeBackend();
    const threads = selectThreads(request.threads, job);
    const sums = await engine.traverse(this.resident, x, {
      ...traversal,
      threads,
      signal: request.signal,
    });
    return { ...sums, ...this.finish(sums, request), engine: engine.name, backend };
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
    let raw = tf.add<tf.Tensor2D>(tf.div(sums, this.totalVote(request)), [...this.model.baseline]);
    const { offset } = request;
    if (offset)
      raw = tf.add(
        raw,
        tf.reshape(isTensor(offset) ? offset : readOffset(offset, raw.shape), [x.shape[0], -1]),
      );
    if (output === 'raw') return raw;
    const factor = linkFactor(this.model, request.iterations);
    return this.link.applyTensor(factor === 1 ? raw : tf.mul<tf.Tensor2D>(raw, factor));
  }

  write(): Saved {
    return writeAdditiveModel(this.model);
  }

  dispose(): void {
    this.resident.dispose();
  }

  private traversal(request: Request): Traversal {
    const { trees, groups } = this.model.forest;
    return {
      trees: roundsFor(request, trees.length / groups) * groups,
      leaves: request.output === 'leaf',
    };
  }

  /**
   * The divisor of the trees' sums: the total vote weight of the trees in use, or 1 in boosting.
   */
  private totalVote(request: Request): number {
    const { votes } = this.model.forest;
    return votes ? sum(votes.weights.slice(0, request.iterations)) : 1;
  }

  /** Turns the engine's sums, [rows, columns], into the requested output. It overwrites `sums`. */
  private finish(sums: Matrix, request: Request): Matrix {
    const { output = 'value' } = request;
    if (output === 'leaf') return sums;
    const { data } = sums;
    const { baseline } = this.model;
    const total = this.totalVote(request);
    const factor = output === 'raw' ? 1 : linkFactor(this.model, request.iterations);
    if (request.offset) {
      const offset = readOffset(request.offset, sums.shape);
      for (let i = 0; i < data.length; i++)
        data[i] += offset[Math.floor((i * offset.length) / data.length)];
    }
    // raw = baseline + Σ trees / total, and value = link(factor · raw)
    for (let column = 0; column < baseline.length; column++) {
      for (let i = column; i < data.length; i += baseline.length)
        data[i] = factor * (baseline[column] + data[i] / total);
    }
    return output === 'raw' ? sums : this.link.apply(sums);
  }
}
