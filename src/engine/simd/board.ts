// The words of shared memory through which the calling thread directs the workers.
import type { Addon } from './native-loops.js';

/** The id of the workspace that the workers serve. */
export const SERVED = 0;
/** Goes up whenever there is news. Idle workers sleep on it. */
export const NEWS = 1;

/** Sends a worker to a workspace. Only the first such message to that worker has the kernels. */
export interface Summons {
  readonly board: Int32Array;
  readonly thread: number;
  readonly id: number;
  readonly kernels?: {
    readonly module: WebAssembly.Module;
    readonly memory: WebAssembly.Memory;
    readonly addon?: Addon;
  };
}
