// The worker's entry: it runs jobs one at a time, and posts their updates and results.
import { inVisitorWords } from './wording.js';

// Imported on demand, so that no later chunk imports this file: WebKit would run it a second time.
const loaded = import('./jobs.js');
let queue = Promise.resolve();

async function answer({ id, job, input }) {
  try {
    const { JOBS } = await loaded;
    postMessage({ id, result: await JOBS[job](input, (update) => postMessage({ id, update })) });
  } catch (error) {
    console.warn(error);
    const { remedies, targets } = error;
    postMessage({ id, error: { message: inVisitorWords(error), remedies, targets } });
  }
}

addEventListener('message', ({ data }) => {
  // Steering is meant for the job in hand, so it does not wait for that job to end.
  if (data.job === 'steer') answer(data);
  else queue = queue.then(() => answer(data));
});
