// In a process of its own. This walk queues 55,000 dispatches, lavapipe keeps a memory mapping for
// each, and Linux allows a process 65,530.
import { describeConformance } from '../helpers/backends.js';

await describeConformance('tensor', 'webgpu', (name) => name.includes('5,000 levels'));
