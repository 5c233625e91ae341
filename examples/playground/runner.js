// The page's handle on a worker. All reading and computing happens there, so the page never freezes.

export class Runner {
  #worker;
  #calls = new Map();
  #nextId = 0;

  /** Runs a job of worker/jobs.js. `onUpdate` receives what the job reports on its way. */
  call(job, input, onUpdate) {
    this.#worker ??= this.#start();
    const id = this.#nextId++;
    this.#worker.postMessage({ id, job, input });
    return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject, onUpdate }));
  }

  /** Ends any job in hand at once. Its promise never settles, so it cannot show a stale result. */
  cancel() {
    if (this.#calls.size > 0) this.close();
  }

  /** Ends the worker and frees all that it holds. The next call starts another. */
  close() {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#calls.clear();
  }

  #start() {
    const worker = new Worker(new URL('./worker/main.js', import.meta.url), { type: 'module' });
    worker.addEventListener('message', ({ data: { id, update, result, error } }) => {
      const call = this.#calls.get(id);
      if (!call) return;
      if (update) return call.onUpdate(update);
      this.#calls.delete(id);
      if (error) call.reject(error);
      else call.resolve(result);
    });
    worker.addEventListener('error', () => {
      const message = 'The work failed to start or broke off. Check your connection and try again.';
      for (const { reject } of this.#calls.values()) reject({ message });
      this.close();
    });
    return worker;
  }
}
