import { describeConformance } from '../helpers/backends.js';

// tensor-webgpu-deep.test.ts has the other case.
await describeConformance('tensor', 'webgpu', (name) => !name.includes('5,000 levels'));
