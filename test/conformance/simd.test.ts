import { describeConformance } from '../helpers/backends.js';

await describeConformance('simd', 'cpu');
