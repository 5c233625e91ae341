// The second kernel of a wave, and the only one that changes rows. While any tree grows, it partitions.
// Once none does, it settles the finished round and begins the next, in one pass over the rows.
import { LEAF_OF, MAIN, reads, trainingShader, uniform, writes } from './common.js';
import { LOSSES } from './losses.js';
import { PARTITION } from './partition.js';
import { TreeCounters } from './structs.js';
import { FLOAT_SUM_WORDS, floatTallies, tallies } from './tally.js';

const BETWEEN_ROUNDS = /* wgsl */ `${tallies('state.counters')}${floatTallies('state.counters')}
// The round to settle and the round to begin. One that is not due has no trees.
var<private> finishedRound: u32;
var<private> finished: RoundOrder;
var<private> nextRound: u32;
var<private> next: RoundOrder;

// [2] for each of the first 256 trees: this workgroup's largest |gradient| and hessian, as bits.
var<workgroup> groupMaxima: array<atomic<u32>, 512>;

fn weightOf(tree: u32, row: u32) -> f32 {
  return weights[fit.isWeighted * (fit.weighsEachTree * tree * fit.rows + row)];
}

fn raiseMaximum(tree: u32, which: u32, bits: u32) {
  atomicMax(&state.counters[countersAt(nextRound, tree) + ${TreeCounters.at.largestGradient}u + which], bits);
}

// Weights a row's derivatives, and notes their size for the tree's fixed-point scales.
fn storePair(column: u32, row: u32, derivatives: vec2f) {
  let tree = column / leafWidth();
  let isInSample = hashRow(next.sampleSeed, fit.firstRow + row) <= next.sampleLimit;
  let pair = derivatives * select(0.0, weightOf(tree, row), isInSample);
  pairs[column * fit.rows + row] = pair;
  for (var which = 0u; which < 2u; which++) {
    let bits = bitcast<u32>(pair[which]) & 0x7fffffffu;
    if (tree >= 256u) {
      raiseMaximum(tree, which, bits);
    } else if (bits > atomicLoad(&groupMaxima[2u * tree + which])) {
      atomicMax(&groupMaxima[2u * tree + which], bits);
    }
  }
}

fn evaluateRow(row: u32, columns: u32) {
  prepareLoss(row);
  for (var column = 0u; column < columns; column++) {
    var terms: vec3f;
    if ((next.flags & IS_GIVEN) != 0u) {
      terms = vec3f(pairs[column * fit.rows + row], 0.0);
    } else {
      terms = termsOf(column, row);
    }
    if ((finished.flags & COMMITS) != 0u) {
      let at = countersAt(finishedRound, column / leafWidth()) + ${TreeCounters.words}u + column % leafWidth() * ${FLOAT_SUM_WORDS}u;
      tallyFloat(at, terms.z * weightOf(0u, row));
    }
    if (next.trees > 0u) {
      storePair(column, row, terms.xy);
    }
  }
}

fn settleRow(row: u32) {
  for (var tree = 0u; tree < finished.trees; tree++) {
    let root = recordsAt(finishedRound, tree);
    let leaf = leafOf(row, root);
    if (fit.sumsWeights == 1u) {
      // A sum of weights has 32 bits on either side of the point.
      let weight = weightOf(tree, row);
      tally(countersAt(finishedRound, tree) + fit.weightsAt + 2u * leaf, vec2u(u32(fract(weight) * 4294967296.0), u32(weight)));
    }
    for (var column = 0u; column < leafWidth() && (finished.flags & COMMITS) != 0u; column++) {
      scores[(tree * leafWidth() + column) * fit.rows + row] += records[root + leaf].values[column];
    }
  }
}

fn passBetweenRounds(firstRow: u32, stride: u32, lane: u32) {
  finishedRound = state.progress.settled;
  nextRound = state.progress.begun;
  if (finishedRound < nextRound) {
    finished = schedule.rounds[finishedRound % fit.ring];
  }
  if (nextRound < schedule.ordered) {
    next = schedule.rounds[nextRound % fit.ring];
  }
  let commits = (finished.flags & COMMITS) != 0u;
  let walks = commits || (finished.trees > 0u && fit.sumsWeights == 1u);
  let columns = leafWidth() * select(next.trees, finished.trees, commits);
  for (var row = firstRow; row < fit.rows && (walks || columns > 0u); row += stride) {
    if (walks) {
      settleRow(row);
    }
    evaluateRow(row, columns);
  }
  flushTallies(lane);
  if (lane < next.trees) {
    raiseMaximum(lane, 0u, atomicLoad(&groupMaxima[2u * lane]));
    raiseMaximum(lane, 1u, atomicLoad(&groupMaxima[2u * lane + 1u]));
  }
}
`;

/** x: strides over the parts to partition, or over the rows. It runs once for each shard. */
export const move = (leafWidth: number) =>
  trainingShader(
    'move',
    leafWidth,
    {
      schedule: uniform('Schedule'),
      bins: reads('u32'),
      targets: reads('f32'),
      weights: reads('f32'),
      records: reads('Record'),
      scores: writes('f32'),
      pairs: writes('vec2f'),
      order: writes('u32'),
    },
    /* wgsl */ `${LEAF_OF}${PARTITION}${LOSSES}${BETWEEN_ROUNDS}
// Barriers need conditions that the compiler knows to be the same in every lane.
var<workgroup> sharedCounts: vec2u;
${MAIN} {
  if (lane == 0u) {
    sharedCounts = vec2u(atomicLoad(&state.growing), atomicLoad(&state.moveCount));
    if (group.x == 0u) {
      state.searchCount = atomicLoad(&state.jobCount);
    }
  }
  let counts = workgroupUniformLoad(&sharedCounts);
  if (counts.x == 0u) {
    passBetweenRounds(group.x * 256u + lane, groups.x * 256u, lane);
  }
  for (var index = group.x; index < counts.y; index += groups.x) {
    partitionPart(state.moves[index], lane);
  }
}`,
  );
