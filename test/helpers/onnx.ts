import * as ort from 'onnxruntime-web';

ort.env.wasm.numThreads = 1;
ort.env.logLevel = 'error';

/** Each output of onnxruntime for a Matrix, as a flat array. */
export async function runOnnx(bytes, { data, shape }) {
  const session = await ort.InferenceSession.create(bytes, { logSeverityLevel: 3 });
  const input = new ort.Tensor(data, shape);
  const results = await session.run({ [session.inputNames[0]]: input });
  await session.release();
  return Object.fromEntries(Object.entries(results).map(([name, { data }]) => [name, [...data]]));
}

/** The largest difference, relative for values above 1. */
export function gap(actual, expected) {
  if (actual.length !== expected.length) return Infinity;
  return Array.from(expected).reduce(
    (worst, value, i) =>
      Math.max(worst, Math.abs(actual[i] - value) / Math.max(1, Math.abs(value))),
    0,
  );
}
