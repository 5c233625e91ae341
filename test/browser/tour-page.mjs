// What a user does with the library in a page. `tour` runs it all, in any browser.
import * as tf from '@tensorflow/tfjs';
import * as library from '../../dist/index.mjs';
import { parseTable } from '../../dist/table.mjs';

async function train(estimator, options) {
  const { columns } = await parseTable(await (await fetch('/rows.csv')).blob());
  const { label, ...features } = columns;
  const model = await new library[estimator](options).fit({ columns: features }, label);
  const { engine, threads } = model.trainingInfo;
  const { data } = await model.predictMatrix({ columns: features });
  return { engine, threads, values: Array.from(data) };
}

/** Predicts with a model that Node saved, after a round trip through IndexedDB. */
async function predict() {
  await (await library.loadModel('/model.bin')).save('indexeddb://tour');
  const model = await library.loadModel('indexeddb://tour');
  const rows = await parseTable(await (await fetch('/rows.csv')).blob(), { like: model });
  const hasWebgl = await tf.setBackend('webgl');
  const { data, shape } = model.encode(rows);
  const input = tf.tensor2d(data, shape);
  const { kernelNames, result } = await tf.profile(() => model.predictTensor(input));
  return {
    host: Array.from((await model.predictMatrix(rows, { engine: 'simd' })).data),
    webgl: hasWebgl && { kernelNames, values: Array.from(await result.data()) },
  };
}

async function openFrame(src, width) {
  const frame = Object.assign(document.createElement('iframe'), { src, width, height: 800 });
  await new Promise((onload) => document.body.append(Object.assign(frame, { onload })));
  return frame.contentDocument;
}

/** Measures the report's charts as this browser lays them out. */
async function readReport(width) {
  const report = await openFrame('/report.html', width);
  const { scrollWidth, clientWidth } = report.documentElement;
  const charts = [...report.querySelectorAll('svg')].map((svg) => {
    const frame = svg.getBoundingClientRect();
    const cut = [...svg.querySelectorAll('text')].filter((text) => {
      const { left, right } = text.getBoundingClientRect();
      return left < frame.left - 2 || right > frame.right + 2;
    });
    return {
      name: svg.querySelector('title').textContent,
      isDrawn: frame.width > 200 && frame.height > 50,
      cut: cut.map(({ textContent }) => textContent),
    };
  });
  return { title: report.title, overflow: scrollWidth - clientWidth, charts };
}

/** Waits for the playground to train on its first sample. */
async function playground() {
  const page = await openFrame('/playground/', 1200);
  while (!['trained', 'empty'].includes(page.body.dataset.state))
    await new Promise((resolve) => setTimeout(resolve, 100));
  return { state: page.body.dataset.state, score: page.querySelector('#score').textContent };
}

async function inWorker(...args) {
  const worker = new Worker('/main.js', { type: 'module' });
  worker.postMessage(args);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  });
}

const describeError = (error) => ({ error: `${error}\n${error.stack}` });

export async function tour({ booster, forest }) {
  const steps = {
    booster: () => train('GradientBoostingClassifier', booster),
    forest: () => train('RandomForestClassifier', forest),
    worker: () => inWorker('GradientBoostingClassifier', booster),
    predict,
    playground,
    desktop: () => readReport(1200),
    phone: () => readReport(380),
  };
  const results = { agent: navigator.userAgent };
  for (const [name, step] of Object.entries(steps))
    results[name] = await step().catch(describeError);
  return results;
}

if (typeof document === 'undefined')
  self.onmessage = async ({ data }) => self.postMessage(await train(...data).catch(describeError));
