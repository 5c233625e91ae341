// The features that a node may split on. The draws are those of tree/node-features.ts, bit for bit.
import { FeatureKind, TreeOrder } from './structs.js';

export const DRAW_FEATURES = /* wgsl */ `
fn treeOrder(field: u32) -> u32 {
  return draws[ringEntry(currentRound(), planner.tree) * (${TreeOrder.words}u + fit.features) + field];
}

fn treeFeatureCount() -> u32 {
  return treeOrder(${TreeOrder.at.features}u);
}

fn treeFeature(index: u32) -> u32 {
  return treeOrder(${TreeOrder.words}u + index);
}

// ⌊bits · size / 2³²⌋, for a size below 2¹⁶.
fn drawBelow(bits: u32, size: u32) -> u32 {
  return ((bits >> 16u) * size + (((bits & 0xffffu) * size) >> 16u)) >> 16u;
}

// Sets the entry of each feature that shares an interaction group with every split above the node.
fn markInteracting(node: u32, first: u32) {
  for (var word = ${FeatureKind.words}u; word < ${FeatureKind.words}u + fit.groupWords; word++) {
    var open = NONE;
    for (var above = nodes[node].parent; above != NONE; above = nodes[above].parent) {
      open &= features[kindAt(nodes[above].feature) + word];
    }
    for (var feature = 0u; feature < fit.features; feature++) {
      entries[first + feature] |= features[kindAt(feature) + word] & open;
    }
  }
}

fn drawFeatures(job: u32, side: u32, wanted: u32) {
  let takesAll = min(wanted, treeFeatureCount()) == fit.features && (fit.groupWords | fit.randomCuts | fit.randomTies) == 0u;
  state.jobs[job].children[side].hasEntries = u32(!takesAll);
  if (takesAll) {
    return;
  }
  let node = state.jobs[job].children[side].node;
  let first = entriesAt(job, side);
  let pool = entriesAt(job, 2u);
  for (var feature = 0u; feature < fit.features; feature++) {
    entries[first + feature] = 0u;
  }
  markInteracting(node, first);
  var size = 0u;
  for (var index = 0u; index < treeFeatureCount(); index++) {
    let feature = treeFeature(index);
    if (fit.groupWords == 0u || entries[first + feature] != 0u) {
      entries[pool + size] = feature;
      size++;
    }
  }
  for (var feature = 0u; feature < fit.features; feature++) {
    entries[first + feature] = 0u;
  }
  // Subtraction needs the cells of all the tree's features, whichever ones the children will draw.
  // A root needs some cells for its sums, even if it can draw nothing.
  if (fit.slots > 0u || size == 0u) {
    for (var index = 0u; index < treeFeatureCount(); index++) {
      entries[first + treeFeature(index)] = IS_BUILT;
    }
  }

  // A partial Fisher-Yates shuffle takes the first numbers of the stream, and the cuts take the next.
  let seed = treeOrder(${TreeOrder.at.seed}u) ^ nodes[node].path;
  let drawn = min(wanted, size);
  for (var index = 0u; index < drawn; index++) {
    let other = pool + index + drawBelow(hashRow(seed, index + 1u), size - index);
    let feature = entries[other];
    entries[other] = entries[pool + index];
    let cutDraw = 1u + drawBelow(hashRow(seed, drawn + index + 1u), 255u);
    entries[first + feature] = IS_BUILT | ((fit.randomTies * (drawn - index)) << 8u) | cutDraw;
  }
}

fn entryOf(job: u32, side: u32, feature: u32) -> u32 {
  return select(0u, entries[entriesAt(job, side) + feature], state.jobs[job].children[side].hasEntries == 1u);
}
`;
