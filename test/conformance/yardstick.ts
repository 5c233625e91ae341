/** The engine whose results a case compares with. It is never the engine under test. */
export const yardstickFor = (engine) => (engine === 'simd' ? 'tensor' : 'simd');
