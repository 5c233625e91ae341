// Runs in a page and, through `inWorker`, in a Web Worker.
import * as tf from '@tensorflow/tfjs';
import '@tensorflow/tfjs-backend-webgpu';
import * as library from '../../src/index.js';
import { mixedData } from '../helpers/data.js';

export async function train(backend, estimator, options, rows) {
  await tf.setBackend(backend);
  const { x, binary } = mixedData(rows);
  const model = new library[estimator](options);
  // A timer that comes due at once, and runs only if the fit lets the event loop turn.
  let isTimerDue = false;
  setTimeout(() => {
    isTimerDue = true;
  });
  await model.fit(x, binary);
  const yielded = isTimerDue;
  const { engine, threads } = model.trainingInfo;
  const { data } = await model.predictMatrix(x);
  return { engine, threads, yielded, values: Array.from(data.subarray(0, 40)) };
}

export function inWorker(...args) {
  const worker = new Worker('/main.js', { type: 'module' });
  worker.postMessage(args);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => (data instanceof Error ? reject : resolve)(data);
    worker.onerror = reject;
  }).finally(() => worker.terminate());
}

if (typeof document === 'undefined')
  self.onmessage = async ({ data }) =>
    self.postMessage(await train(...data).catch((error) => error));
