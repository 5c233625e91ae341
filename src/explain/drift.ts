import { EnsembleError, invalidData } from '../core/errors.js';
import { sum } from '../core/math.js';
import { abortSignal, checkOptions, nonNegative } from '../core/options.js';
import { toScalar } from '../data/cells.js';
import { downloadMatrix, isTensor } from '../data/matrix.js';
import { countParts, type FeatureProfile } from '../data/profile.js';
import { denseSource, openSource } from '../data/source.js';
import type { Input } from '../data/types.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { readArray, readNumbers, readRecord } from '../format/values.js';
import { type ModelSnapshot, readColumn, snapshotOf } from './snapshot.js';

/** How far one feature's values have moved from those of training. */
export interface FeatureDrift {
  /** The feature's name. */
  readonly feature: string;
  /** The population stability index. By custom, under 0.1 is stable and over 0.25 is a large move. */
  readonly psi: number;
  /** The share of the rows in which it is missing. */
  readonly missing: number;
  /** The share of the rows with a category that training never saw. */
  readonly unseen: number;
  /** The share of the rows with a number outside the range of training. */
  readonly outOfRange: number;
}

/** Keeps the logarithm finite for a part that is empty on one side. */
const LEAST_SHARE = 1e-4;

/** Loading a model leaves this check to here, so that a page that only predicts does without it. */
function readProfiles({ name, metadata, encoder }: ModelSnapshot): FeatureProfile[] {
  if (!metadata?.features) {
    const reason = metadata
      ? 'it is a member, or was fitted on sparse rows or a GPU tensor'
      : 'it was imported, or saved by version 0.1.0';
    throw new EnsembleError(
      'INVALID_MODEL',
      `This ${name} has no profile of its training rows, since ${reason}.`,
    );
  }
  return readArray(metadata.features, 'metadata.features', encoder.given.length).map(
    (json, index) => {
      const path = `metadata.features[${index}]`;
      const saved = readRecord(json, path);
      const cuts = readNumbers(saved.cuts, `${path}.cuts`, undefined);
      return {
        cuts,
        shares: readNumbers(
          saved.shares,
          `${path}.shares`,
          cuts.length + 2,
          nonNegative.expects,
          nonNegative.accepts,
        ),
        range: saved.range === undefined ? undefined : readNumbers(saved.range, `${path}.range`, 2),
      };
    },
  );
}

/** Counts rows batch by batch, so that a file of any size can be compared. */
export class DriftCounter {
  private readonly snapshot: ModelSnapshot;
  private readonly features: (FeatureProfile & {
    counts: number[];
    unseen: number;
    outOfRange: number;
  })[];
  private rows = 0;

  constructor(model: AnyModel) {
    this.snapshot = snapshotOf('drift', model);
    this.features = readProfiles(this.snapshot).map((profile) => ({
      ...profile,
      counts: profile.shares.map(() => 0),
      unseen: 0,
      outOfRange: 0,
    }));
  }

  async add(x: Input, signal?: AbortSignal): Promise<void> {
    const { encoder } = this.snapshot;
    const source = denseSource(openSource(isTensor(x) ? await downloadMatrix(x) : x));
    const coded = await encoder.encode(source, { signal });
    const cells = encoder.matchColumns(source, {});
    this.rows += source.rows;
    for (const [column, own] of this.features.entries()) {
      const values = readColumn(coded, column);
      const isCategory = encoder.given[column].type === 'category';
      const [low, high] = own.range ?? [Infinity, -Infinity];
      for (const [part, count] of countParts(values, own.cuts, isCategory).entries())
        own.counts[part] += count;
      for (let row = 0; row < values.length; row++) {
        if (!isCategory) own.outOfRange += Number(values[row] < low || values[row] > high);
        else if (Number.isNaN(values[row]))
          own.unseen += Number(!Number.isNaN(toScalar(cells[column].read(row))));
      }
    }
  }

  result(): FeatureDrift[] {
    const { rows } = this;
    if (rows === 0) throw invalidData('x has no rows.');
    const drifts = this.features.map(({ shares, counts: coded, unseen, outOfRange }, column) => {
      // An unseen category is coded as missing, but belongs with the other values.
      const [others, missing] = coded.slice(-2);
      const counts = [...coded.slice(0, -2), others + unseen, missing - unseen];
      // PSI = Σ (now − then) · ln(now / then)
      const terms = shares.map((share, part) => {
        const [now, then] = [counts[part] / rows, share].map((each) => Math.max(each, LEAST_SHARE));
        return (now - then) * Math.log(now / then);
      });
      const feature = this.snapshot.encoder.given[column].name;
      return {
        feature,
        psi: sum(terms),
        missing: (missing - unseen) / rows,
        unseen: unseen / rows,
        outOfRange: outOfRange / rows,
      };
    });
    return drifts.sort((a, b) => b.psi - a.psi);
  }
}

/**
 * Compares rows with the profile that a model saved of its training rows.
 *
 * @param model A model that this library fitted. An imported one has no profile.
 * @param x The new rows.
 * @param options An abort signal.
 * @returns An entry per feature, with the largest move first.
 * @example
 * ```js
 * const [most] = await drift(model, rows.map((row) => ({ ...row, age: row.age + 30 })));
 * most.feature; // 'age'
 * ```
 */
export async function drift(
  model: AnyModel,
  x: Input,
  options: { readonly signal?: AbortSignal } = {},
): Promise<FeatureDrift[]> {
  const { signal } = checkOptions('drift', { signal: abortSignal }, options);
  const counter = new DriftCounter(model);
  await counter.add(x, signal);
  return counter.result();
}
