import { describeConformance } from '../helpers/backends.js';

await describeConformance('tensor', 'cpu');
