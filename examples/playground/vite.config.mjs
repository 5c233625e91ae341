import { manual } from './manual.mjs';

// Browsers give shared memory, and so the simd engine its threads, only to an isolated page.
const headers = {
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};

export default {
  base: './',
  plugins: [manual()],
  // The worker loads each backend and file format on demand, which needs modules.
  worker: { format: 'es' },
  // Otherwise Vite finds the worker's dependencies late, and reloads the page in mid-use.
  optimizeDeps: { entries: ['index.html', 'worker/main.js'] },
  server: { headers },
  preview: { headers },
};
