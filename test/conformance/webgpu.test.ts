import { describeConformance } from '../helpers/backends.js';

await describeConformance('webgpu', 'webgpu');
