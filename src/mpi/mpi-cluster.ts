// A `Cluster` on MPI. Before each exchange the ranks tell each other what they are about to do, so a
// rank that has failed or left answers the others' next step with that news, and none waits for ever.
import { availableParallelism, cpus, hostname } from 'node:os';
import { deserialize, serialize } from 'node:v8';
import type { Cluster } from '../core/cluster.js';
import { EnsembleError, type ErrorCode, messageOf } from '../core/errors.js';
import { sum } from '../core/math.js';
import { MPI, type MpiCalls } from './library.js';

const STEPS = ['gather', 'sum', 'max', 'finish', 'fail', 'close'] as const;
type Step = (typeof STEPS)[number];

/** What a rank does if it has failed, and the others are too busy to hear of it within `milliseconds`. */
export interface Impatience {
  readonly milliseconds: number;
  quit(error: unknown): never;
}

export class MpiCluster implements Cluster {
  readonly rank: number;
  readonly size: number;
  readonly cores: number;
  /** The all-reduces so far, and the bytes of their values. */
  readonly traffic = { reduces: 0, bytes: 0 };
  impatience?: Impatience;
  private readonly request = new BigInt64Array(1);
  private readonly flag = new Int32Array(1);
  /** MPI works on these until a request is done, so they must not be collected before. */
  private readonly inFlight: unknown[] = [];
  private depth = 0;
  /** Whether all ranks know that the current work has failed. */
  private hasFailed = false;
  private isClosed = false;

  constructor(private readonly mpi: MpiCalls) {
    const { flag } = this;
    mpi.MPI_Init_thread(null, null, MPI.FUNNELED, flag);
    [this.rank, this.size] = [mpi.MPI_Comm_rank, mpi.MPI_Comm_size].map((ask) => {
      ask(MPI.WORLD, flag);
      return flag[0];
    });
    const neighbours = this.gather(hostname()).filter((name) => name === hostname()).length;
    this.cores = Math.max(
      Math.min(availableParallelism(), Math.floor(cpus().length / neighbours)),
      1,
    );
  }

  gather<Value>(value: Value): Value[] {
    const bytes = serialize(value);
    return this.exchange(bytes, this.agree('gather', bytes.length));
  }

  reduce(values: Float64Array, how: 'sum' | 'max'): void {
    this.agree(how, values.length);
    if (values.length === 0) return;
    this.traffic.reduces++;
    this.traffic.bytes += values.byteLength;
    this.run('MPI_Iallreduce_c', [MPI.IN_PLACE, values, values.length, MPI.DOUBLE, MPI[how]]);
  }

  async together<Result>(work: () => Promise<Result>): Promise<Result> {
    this.depth++;
    try {
      const result = await work();
      this.agree('finish', 0);
      return result;
    } catch (error) {
      if (this.hasFailed || this.isClosed) throw error;
      const { rank, failure } = this.hear(this.announce('fail', 0, error), error);
      throw rank === this.rank ? error : failure;
    } finally {
      if (--this.depth === 0) this.hasFailed = false;
    }
  }

  close(): void {
    if (this.isClosed) return;
    for (;;) {
      const { steps } = this.announce('close', 0);
      if (steps.every((step) => step === 'close')) break;
      this.hear({ steps });
    }
    this.isClosed = true;
    this.mpi.MPI_Finalize();
  }

  /** Starts a collective call and waits for it. Yielding lets more ranks than cores make progress. */
  private run(name: keyof MpiCalls, values: unknown[], error?: unknown): void {
    const { mpi, request, flag, inFlight } = this;
    const impatience = error === undefined ? undefined : this.impatience;
    const deadline = impatience && performance.now() + impatience.milliseconds;
    inFlight.push(values);
    mpi[name](...values, MPI.WORLD, request);
    for (mpi.MPI_Test(request, flag, null); !flag[0]; mpi.MPI_Test(request, flag, null)) {
      if (deadline && performance.now() > deadline) impatience.quit(error);
      mpi.sched_yield();
    }
    inFlight.pop();
  }

  /** Returns every rank's next step, and the length of what it brings. */
  private announce(
    step: Step,
    length: number,
    error?: unknown,
  ): { steps: Step[]; lengths: number[] } {
    if (this.isClosed) throw new EnsembleError('INVALID_OPTION', 'The cluster is closed.');
    const all = new Float64Array(2 * this.size);
    const own = Float64Array.of(STEPS.indexOf(step), length);
    this.run('MPI_Iallgather', [own, 2, MPI.DOUBLE, all, 2, MPI.DOUBLE], error);
    const column = (at: number): number[] =>
      Array.from({ length: this.size }, (_, rank) => all[2 * rank + at]);
    return { steps: column(0).map((index) => STEPS[index]), lengths: column(1) };
  }

  /** Returns the ranks' lengths if all are about to take this step, and otherwise throws on all. */
  private agree(step: Step, length: number): number[] {
    const { steps, lengths } = this.announce(step, length);
    const fits = (other: number): boolean => step === 'gather' || other === length;
    if (steps.every((other) => other === step) && lengths.every(fits)) return lengths;
    throw this.hear({ steps }).failure;
  }

  /** Finds out why the ranks are out of step. Of several that have failed, the lowest gives the cause. */
  private hear(
    { steps }: { steps: Step[] },
    error?: unknown,
  ): { rank: number; failure: EnsembleError } {
    this.hasFailed = this.depth > 0;
    const rank = steps.indexOf('fail');
    if (rank < 0) {
      const message = steps.includes('close')
        ? `Rank ${steps.indexOf('close')} closed the cluster while others were at work.`
        : 'The ranks are out of step. Each must make the same calls, with the same validation rows.';
      return { rank, failure: new EnsembleError('ENGINE_FAILED', message) };
    }
    const code: ErrorCode = error instanceof EnsembleError ? error.code : 'ENGINE_FAILED';
    const bytes = serialize({ code, message: messageOf(error) });
    const { lengths } = this.announce('gather', bytes.length);
    const cause = this.exchange<{ code: ErrorCode; message: string }>(bytes, lengths)[rank];
    return { rank, failure: new EnsembleError(cause.code, `On rank ${rank}: ${cause.message}`) };
  }

  private exchange<Value>(own: Buffer, lengths: number[]): Value[] {
    let end = 0;
    const starts = lengths.map((length) => {
      end += length;
      return end - length;
    });
    const all = Buffer.allocUnsafeSlow(sum(lengths));
    const [counts, places] = [lengths, starts].map((list) => BigInt64Array.from(list, BigInt));
    this.run('MPI_Iallgatherv_c', [own, own.length, MPI.BYTE, all, counts, places, MPI.BYTE]);
    return starts.map((start, rank) => deserialize(all.subarray(start, start + lengths[rank])));
  }
}
