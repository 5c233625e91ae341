// The entry of the training binary. This folder is AssemblyScript. Every kernel takes (job, task, thread):
// `job` points at its arguments, and the tasks of one job may run at once on any threads. Kernels
// allocate nothing, and a `usize` is a byte address. The build turns each unmanaged class into a layout
// that the host writes through, and "@inline" comments into the decorator.
export { assignBins } from './assign-bins';
export { findEdges } from './edges';
export { quantize } from './gradients';
export { advanceRound } from './grower';
export { buildHistogram } from './histogram';
export { addToRows, histogramResiduals, sumWeights } from './leaves';
export {
  binaryLogLoss,
  givenDerivatives,
  huber,
  pinball,
  softmaxLogLoss,
  squaredError,
  tweedie,
} from './losses';
export { partition } from './partition';
export * from './prediction';
export { measureErrors, normalizeWeights, updateLogWeights } from './reweight';
export { describeSplit, searchSplits } from './search';
export { transposeBins } from './transpose';
export { growTree } from './whole-tree';
