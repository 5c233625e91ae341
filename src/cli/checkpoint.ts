// Saves an unfinished booster beside --out, as a JSON model with an extra `checkpoint` field.

import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Cluster } from '../core/cluster.js';
import { rethrowFrom } from '../core/errors.js';
import { gather } from '../core/gather.js';
import { toScalar } from '../data/cells.js';
import { fromJSON } from '../ensemble/from-json.js';
import type { Progress } from '../ensemble/options.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { writeAtomically } from '../node/write-atomically.js';
import type { Examples } from './examples.js';
import { flagOf, invalidOption } from './wording.js';

export type Round = Pick<Progress, 'iteration' | 'train' | 'validation'>;

export interface Checkpoint {
  readonly model: AnyModel;
  /** A digest of the training rows. */
  readonly rows: string;
  readonly history: Round[];
}

/** Options that may change on resuming, since the finished rounds do not depend on them. */
const FREE_OPTIONS = ['nEstimators', 'threads', 'engine'];

export const checkpointPath = (out: string): string => `${out}.checkpoint`;

/** Hashes the training rows. Resuming on another split would score rows that were trained on. */
export async function digestOf(
  batches: AsyncIterable<Examples>,
  cluster?: Cluster,
): Promise<string> {
  const hash = createHash('sha256');
  for await (const { xs, ys, sampleWeight = [], group = [] } of batches) {
    hash.update(JSON.stringify(Object.keys(xs.columns)));
    for (const cells of [...Object.values(xs.columns), ys, sampleWeight, group]) {
      const isTyped = cells instanceof Float64Array || cells instanceof Float32Array;
      hash.update(isTyped ? cells : JSON.stringify(Array.from(cells, toScalar)));
    }
  }
  return gather(cluster, hash.digest('hex')).join();
}

export function saveCheckpoint(path: string, { model, rows, history }: Checkpoint): Promise<void> {
  return writeAtomically(
    path,
    JSON.stringify({ ...model.toJSON(), checkpoint: { rows, history } }),
  );
}

export async function loadCheckpoint(path: string): Promise<Checkpoint> {
  const text = await readFile(path, 'utf8').catch((error) => {
    throw error.code === 'ENOENT'
      ? invalidOption(`There is no checkpoint ${path} to resume.`)
      : error;
  });
  const model = await Promise.resolve(text).then(fromJSON).catch(rethrowFrom(path));
  const { rows, history } = JSON.parse(text).checkpoint ?? {};
  if (typeof rows === 'string' && Array.isArray(history)) return { model, rows, history };
  throw invalidOption(`${path} is a model, but not a checkpoint.`);
}

/** Throws unless `model`'s options and the digest `rows` match the checkpoint's. */
export function checkResumes(saved: Checkpoint, model: AnyModel, rows: string): void {
  const advice = 'Run the command that made it, or leave out --resume to start again.';
  const options = Object.keys({ ...saved.model.options, ...model.options });
  for (const option of options.filter((name) => !FREE_OPTIONS.includes(name))) {
    const [then, now] = [saved.model, model].map(
      (each) => JSON.stringify(each.options[option]) ?? 'unset',
    );
    if (then !== now)
      throw invalidOption(`The checkpoint has ${flagOf(option)} ${then}, not ${now}. ${advice}`);
  }
  const [then, now] = [saved.rows, rows].map((digests) => digests.split(',').length);
  if (then !== now)
    throw invalidOption(`The checkpoint was made by ${then} processes, not ${now}. ${advice}`);
  if (saved.rows !== rows)
    throw invalidOption(`The checkpoint was trained on other rows or columns. ${advice}`);
}
