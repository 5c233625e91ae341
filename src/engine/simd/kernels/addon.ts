// The imports of the training binary: the native addon's forms of two loops, which give the same results.

/** 0 if there is no addon, and then its functions must not be called. */
export declare const loaded: u32;
export declare function sumRows(training: usize, task: usize, scratch: usize): void;
export declare function divideRows(training: usize, task: usize, scratch: usize): void;
