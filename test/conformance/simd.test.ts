import { describeConformance } from '../helpers/backends.js';

// This uses the native addon where it was built. simd-wasm.test.ts turns it off.
await describeConformance('simd', 'cpu');
