import { describeConformance } from '../helpers/backends.js';

process.env.TFJS_ENSEMBLE_ADDON = 'off';
await describeConformance('simd', 'cpu');
