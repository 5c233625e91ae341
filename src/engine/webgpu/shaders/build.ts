// The third kernel of a wave, which adds the rows of each child that is built to its fresh histogram.
import { MAIN, reads, TILE_ROWS, trainingShader, writes } from './common.js';
import { atomicAddWide } from './wide.js';

/** Bytes of workgroup memory that each feature takes. */
export const FEATURE_BYTES = 3 * 4 * 256;

/**
 * A task sums a part's rows into workgroup memory, for one column and a group of 4 or 8 features, and
 * then adds that to the histogram. WGSL has only 32-bit atomics, so a cell is three words: the low
 * halves of the gradient and the hessian, and one that packs the count and both carries. After each tile,
 * lane b moves the packed words of bin b into registers.
 * x: strides over the tasks. It runs once for each shard.
 */
export const build = (leafWidth: number, featuresPerGroup: number) =>
  trainingShader(
    'build',
    leafWidth,
    {
      bins: reads('u32'),
      order: reads('u32'),
      pairs: reads('vec2f'),
      entries: reads('u32'),
      histograms: writes('atomic<u32>'),
    },
    /* wgsl */ `${atomicAddWide('addToHistogram', 'histograms', 256)}
const FEATURES = ${featuresPerGroup}u;
var<workgroup> lowGradients: array<atomic<u32>, FEATURES * 256u>;
var<workgroup> lowHessians: array<atomic<u32>, FEATURES * 256u>;
var<workgroup> packedCounts: array<atomic<u32>, FEATURES * 256u>;

struct Task {
  // The rows, as indices in order.
  range: vec2u,
  scales: vec2f,
  firstPair: u32,
  firstFeature: u32,
  // A bit for each of the group's features that the child needs.
  features: u32,
  firstCell: u32,
}
var<workgroup> sharedTask: Task;
var<workgroup> sharedCount: u32;

fn tasksPerPart() -> u32 {
  return leafWidth() * ((fit.features + FEATURES - 1u) / FEATURES);
}

fn describeTask(index: u32) -> Task {
  let part = state.builds[index / tasksPerPart()];
  let job = &state.jobs[part.job];
  let column = index % leafWidth();
  let firstFeature = index % tasksPerPart() / leafWidth() * FEATURES;
  var features = 0u;
  for (var feature = firstFeature; feature < min(firstFeature + FEATURES, fit.features); feature++) {
    let isBuilt = (*job).children[part.side].hasEntries == 0u || entries[entriesAt(part.job, part.side) + feature] != 0u;
    features |= u32(isBuilt) << (feature - firstFeature);
  }
  let range = orderAt(part.job, (*job).depth) + shareOf(rangeOf(fit.shard, part.job, part.side), part);
  return Task(
    select(vec2u(), range, features != 0u),
    scalesOf(state.progress.begun - 1u, (*job).tree),
    ((*job).tree * leafWidth() + column) * fit.rows,
    firstFeature,
    features,
    cellAt(freshHistogram(part.job, part.side), column, firstFeature, 0u),
  );
}

fn addToCell(cell: u32, gradient: u32, hessian: u32) {
  let gradientBefore = atomicAdd(&lowGradients[cell], gradient);
  let hessianBefore = atomicAdd(&lowHessians[cell], hessian);
  // A negative gradient's own high word is all ones.
  let gradientHigh = u32(gradientBefore + gradient < gradientBefore) - (gradient >> 31u);
  let hessianHigh = u32(hessianBefore + hessian < hessianBefore);
  atomicAdd(&packedCounts[cell], 1u + (hessianHigh << 11u) + (gradientHigh << 21u));
}

fn addRow(task: Task, row: u32, lane: u32) {
  let whole = round(pairs[task.firstPair + row] * task.scales);
  let gradient = bitcast<u32>(i32(whole.x));
  let hessian = max(u32(whole.y), 1u);
  let word = row * fit.rowWords + task.firstFeature / 4u;
  let words = vec2u(bins[word], bins[word + u32(task.features >= 16u)]);
  for (var turn = 0u; turn < FEATURES; turn++) {
    // Lanes take the features in different orders, so that few collide on a common value.
    let feature = (turn + lane) % FEATURES;
    if (extractBits(task.features, feature, 1u) == 1u) {
      let bin = (select(words.x, words.y, feature >= 4u) >> (feature % 4u * 8u)) & 255u;
      addToCell(feature * 256u + bin, gradient, hessian);
    }
  }
}

fn runTask(task: Task, lane: u32) {
  // The high words of the gradient and the hessian, and the count.
  var highs: array<vec3u, FEATURES>;
  for (var tile = task.range.x; tile < task.range.y; tile += ${TILE_ROWS}u) {
    for (var at = tile + lane; at < min(tile + ${TILE_ROWS}u, task.range.y); at += 256u) {
      addRow(task, order[at], lane);
    }
    workgroupBarrier();
    for (var feature = 0u; feature < FEATURES; feature++) {
      let word = atomicExchange(&packedCounts[feature * 256u + lane], 0u);
      highs[feature] += vec3u(u32(i32(word) >> 21u), (word >> 11u) & 1023u, word & 2047u);
    }
    workgroupBarrier();
  }
  // The exchanges leave workgroup memory at zero for the next task.
  for (var feature = 0u; feature < FEATURES; feature++) {
    let high = highs[feature];
    if (high.z > 0u) {
      let at = task.firstCell + cellAt(0u, 0u, feature, lane);
      addToHistogram(at, vec2u(atomicExchange(&lowGradients[feature * 256u + lane], 0u), high.x));
      addToHistogram(at + 512u, vec2u(atomicExchange(&lowHessians[feature * 256u + lane], 0u), high.y));
      atomicAdd(&histograms[at + 1024u], high.z);
    }
  }
}
${MAIN} {
  if (lane == 0u) {
    sharedCount = atomicLoad(&state.buildCount);
  }
  let count = workgroupUniformLoad(&sharedCount) * tasksPerPart();
  for (var index = group.x; index < count; index += groups.x) {
    if (lane == 0u) {
      sharedTask = describeTask(index);
    }
    runTask(workgroupUniformLoad(&sharedTask), lane);
  }
}`,
  );
