// A binary model file holds a model's `tf.io` artifacts: the topology as one line of JSON, followed
// by the weight bytes.
import type { io } from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import { writeAtomically } from './write-atomically.js';

const MAGIC = '{"layout":"tfjs-ensemble/';

export const isBinaryModel = (bytes: Buffer): boolean =>
  bytes.toString('latin1', 0, MAGIC.length) === MAGIC;

export function binaryWriter(path: string): io.IOHandler {
  return {
    async save({ modelTopology, weightData = [] }) {
      const parts = [weightData].flat().map((part) => new Uint8Array(part));
      await writeAtomically(path, [`${JSON.stringify(modelTopology)}\n`, ...parts]);
      return { modelArtifactsInfo: { dateSaved: new Date(), modelTopologyType: 'JSON' } };
    },
  };
}

export function binaryReader(bytes: Buffer): io.IOHandler {
  return {
    async load() {
      const start = bytes.indexOf('\n') + 1;
      if (start === 0)
        throw new EnsembleError('INVALID_MODEL', 'the file is cut short in its header.');
      return {
        modelTopology: JSON.parse(bytes.toString('utf8', 0, start)),
        weightData: new Uint8Array(bytes.subarray(start)).buffer,
      };
    },
  };
}
