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

/** Every error that the library raises. Branch on `code`; the message is for people. */
export class EnsembleError extends Error {
  override readonly name = 'EnsembleError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

export function invalidData(message: string): EnsembleError {
  return new EnsembleError('INVALID_DATA', message);
}

const LONGEST_QUOTE = 60;

/** A received value, short enough for a message, with its type visible. */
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

/** How JavaScript engines refuse a typed array, or WebAssembly memory. */
const REFUSAL = /allocat|typed array length|array buffer length|out of memory/i;

export function isRefusedAllocation(error: unknown): boolean {
  return error instanceof RangeError && REFUSAL.test(error.message);
}

/** Throws `error` again, as `OUT_OF_MEMORY` if it is a refused allocation. */
export function rethrowNamingMemory(error: unknown): never {
  if (!isRefusedAllocation(error)) throw error;
  throw new EnsembleError(
    'OUT_OF_MEMORY',
    `There is not enough memory for this job (${messageOf(error)}). Give it fewer rows at a time; ` +
      'fitDataset trains in a byte for each cell.',
    { cause: error },
  );
}

/** A handler that says which part of a call an error is about. */
export function rethrowFrom(part: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof EnsembleError
      ? new EnsembleError(error.code, `In ${part}: ${error.message}`, { cause: error })
      : error;
  };
}
