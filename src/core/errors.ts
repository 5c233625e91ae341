/** The kind of failure that an `EnsembleError` reports. docs/errors.md lists the causes of each. */
export type ErrorCode =
  | 'INVALID_OPTION'
  | 'INVALID_DATA'
  | 'INVALID_MODEL'
  | 'NOT_FITTED'
  | 'ALREADY_FITTING'
  | 'LIMIT_EXCEEDED'
  | 'OUT_OF_MEMORY'
  | 'ENGINE_UNAVAILABLE'
  | 'ENGINE_FAILED';

/** The class of every error that the library throws. Branch on `code`, not on the message. */
export class EnsembleError extends Error {
  override readonly name = 'EnsembleError';
  /** The kind of failure. */
  readonly code: ErrorCode;

  /**
   * @param code The kind of failure.
   * @param message What went wrong, for a person to read.
   * @param options `cause` is the underlying error, if there is one.
   */
  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

export function invalidData(message: string): EnsembleError {
  return new EnsembleError('INVALID_DATA', message);
}

const LONGEST_QUOTE = 60;

/** Formats a value for an error message: quotes and shortens strings, and describes objects. */
export function show(value: unknown): string {
  if (typeof value === 'string') {
    const text = value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}…` : value;
    return JSON.stringify(text);
  }
  if (typeof value === 'function') return 'a function';
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (typeof value === 'object' && value !== null) {
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    return kind === 'Object' ? 'an object' : `an object of type ${kind}`;
  }
  return String(value);
}

/** Quotes a column or category for a note, whole and as it is spelled, so that it can be copied and told from others. */
export function quoteName(name: unknown): string {
  return typeof name === 'string' ? `"${name}"` : String(name);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function outOfMemory(what: string, needed: number, limit: number): EnsembleError {
  const size = (bytes: number): string => `${bytes} bytes (${Math.ceil(bytes / 2 ** 20)} MiB)`;
  return new EnsembleError(
    'OUT_OF_MEMORY',
    `${what} needs ${size(needed)}, but the limit is ${size(limit)}.`,
  );
}

/** Matches what JavaScript engines say on failing to allocate an array or WebAssembly memory. */
const ALLOCATION_FAILURE = /allocat|typed array length|array buffer length|out of memory/i;

export function isRefusedAllocation(error: unknown): boolean {
  return error instanceof RangeError && ALLOCATION_FAILURE.test(error.message);
}

/** Rethrows `error`, turning a failed allocation into `OUT_OF_MEMORY`. */
export function rethrowNamingMemory(error: unknown): never {
  if (!isRefusedAllocation(error)) throw error;
  throw new EnsembleError(
    'OUT_OF_MEMORY',
    `There is not enough memory for this job (${messageOf(error)}). Give it fewer rows at a time; ` +
      'fitDataset trains in a byte for each cell.',
    { cause: error },
  );
}

/** Returns a `catch` handler that prefixes an `EnsembleError`'s message with "In `part`:". */
export function rethrowFrom(part: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof EnsembleError
      ? new EnsembleError(error.code, `In ${part}: ${error.message}`, { cause: error })
      : error;
  };
}
