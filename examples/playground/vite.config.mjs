// Browsers give shared memory, and so the simd engine its threads, only to an isolated page.
const headers = {
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};

export default { base: './', server: { headers }, preview: { headers } };
