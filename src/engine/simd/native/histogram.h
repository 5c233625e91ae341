// The native form of `sumRows` in kernels/histogram.ts, which explains the packed sums. Unlike
// WebAssembly, it can prefetch the next block of rows while it adds the current one.
#pragma once
#include "memory.h"

/** Σ gradient, and Σ (hessian << 16 | 1). */
typedef int64_t Packed __attribute__((vector_size(16)));
typedef double Sums __attribute__((vector_size(16), aligned(8)));

constexpr u32 BLOCK = 512;
/** The padding keeps the same bin of different features in different cache sets. */
constexpr u32 FEATURE_CELLS = 256 + 8;
/** With this many adds per row, an add to a common bin has finished before the next row's begins. */
constexpr u32 PASS = 8;
/** The rows that are added between two bursts of prefetches. */
constexpr u32 BURST = 16;
/** The most rows for `addFewRows`, which also needs fewer rows than a feature has bins on average. */
constexpr u32 FEW_ROWS = 256;

struct HistogramScratch {
  Packed cells[32][FEATURE_CELLS];
  Packed terms[BLOCK];
  u8 bins[BLOCK][32];
};

static_assert(sizeof(HistogramScratch) <= 160 * 1024, "training-memory.ts allots no more");

struct Pair {
  int32_t gradient;
  u32 hessian;
};

/** The table as one task reads it. `bins` starts at the task's first feature. */
struct Rows {
  const u8* bins;
  const Pair* pairs;
  size_t stride;
  u32 features;
};

/** The rows of the next block that have yet to be prefetched, and how many go in a burst. */
struct Ahead {
  const u32* next;
  const u32* end;
  u32 perBurst;
};

INLINE void prefetch(const Rows& table, Ahead& ahead) {
  for (u32 count = smaller(ahead.perBurst, ahead.end - ahead.next); count > 0; count--) {
    const u32 row = *ahead.next++;
    __builtin_prefetch(table.bins + row * table.stride);
    __builtin_prefetch(table.bins + row * table.stride + table.features - 1);
    __builtin_prefetch(table.pairs + row);
  }
}

/** Copies a block's in-bag rows to scratch, and returns their number. */
template <u32 BYTES>
INLINE u32 gather(const Rows table, const u32* rows, u32 count, HistogramScratch& scratch) {
  u32 kept = 0;
  for (u32 index = 0; index < count; index++) {
    const u32 row = rows[index];
    const Pair pair = table.pairs[row];
    memcpy(scratch.bins[kept], table.bins + row * table.stride, BYTES);
    scratch.terms[kept] = Packed{pair.gradient, int64_t{pair.hessian} << 16 | 1};
    kept += pair.hessian != 0;
  }
  return kept;
}

/** For each gathered row and each of `width` features: cells[feature][bin] += the row's term. */
template <u32 WIDTH>
INLINE void add(HistogramScratch& scratch, u32 rows, u32 first, u32 width, const Rows& table,
                Ahead& ahead) {
  // Each width has a loop of its own, so that the features are unrolled.
  if constexpr (WIDTH > 1)
    if (width < WIDTH) return add<WIDTH - 1>(scratch, rows, first, width, table, ahead);
  auto cells = scratch.cells + first;
  // Hiding where the pointer came from stops GCC from spending a register on each feature.
  asm("" : "+r"(cells));
  const u8* bins = scratch.bins[0] + first;
  for (u32 row = 0; row < rows;) {
    prefetch(table, ahead);
    for (const u32 end = smaller(row + BURST, rows); row < end; row++, bins += 32) {
      const Packed term = scratch.terms[row];
#pragma GCC unroll 16
      for (u32 feature = 0; feature < WIDTH; feature++) cells[feature][bins[feature]] += term;
    }
  }
}

/** Unpacks one feature's integer sums into float64 cells. */
template <bool OVERWRITE>
INLINE void widen(const Packed* narrow, Cell* wide, u32 binCount) {
  // Adding an integer below 2⁵¹ to the bits of 1.5·2⁵² adds it to that float, which converts the integer.
  const Sums offset = {0x1.8p52, 0x1.8p52};
  for (u32 bin = 0; bin < binCount; bin++) {
    typedef u64 Bits __attribute__((vector_size(16)));
    const Bits whole = Bits(narrow[bin]) >> Bits{0, 16};
    const Sums sums = Sums(whole + Bits(offset)) - offset;
    const double count = int32_t(narrow[bin][1] & 0xffff);
    Sums* to = reinterpret_cast<Sums*>(&wide[bin].gradient);
    *to = OVERWRITE ? sums : *to + sums;
    wide[bin].count = OVERWRITE ? count : wide[bin].count + count;
  }
}

/** Adds a few rows straight to the float64 cells, which saves clearing and widening the packed ones. */
INLINE void addFewRows(const Rows table, const u32* rows, const u32* end, const FeatureInfo* info,
                       Cell* cells, bool overwrite) {
  Ahead all = {rows, end, FEW_ROWS};
  prefetch(table, all);
  const FeatureInfo& last = info[table.features - 1];
  const size_t count = last.firstCell + last.binCount - info->firstCell;
  if (overwrite) memset(cells + info->firstCell, 0, count * sizeof(Cell));
  for (; rows < end; rows++) {
    const Pair pair = table.pairs[*rows];
    if (pair.hessian == 0) continue;
    const Sums term = {double(pair.gradient), double(pair.hessian)};
    const u8* bins = table.bins + *rows * table.stride;
    for (u32 feature = 0; feature < table.features; feature++) {
      Cell& cell = cells[info[feature].firstCell + bins[feature]];
      *reinterpret_cast<Sums*>(&cell.gradient) += term;
      cell.count++;
    }
  }
}

enum LockState : u32 { EMPTY, BUSY, FILLED };

/** Takes the cells' spin lock, and returns whether no task has written to them yet. */
INLINE bool lockCells(u32* lock) {
  u32 state = BUSY;
  while (state == BUSY) state = __atomic_exchange_n(lock, BUSY, __ATOMIC_SEQ_CST);
  return state == EMPTY;
}

INLINE void unlockCells(u32* lock) { __atomic_store_n(lock, FILLED, __ATOMIC_SEQ_CST); }

INLINE void sumRows(Memory memory, const Training& training, const HistogramTask& task, u8* space) {
  auto& scratch = *reinterpret_cast<HistogramScratch*>(space);
  const u32 features = task.endFeature - task.firstFeature;
  const FeatureInfo* info = memory.at<FeatureInfo>(training.featureInfo) + task.firstFeature;
  const Rows table = {memory.at<u8>(training.bins) + task.firstFeature, memory.at<Pair>(task.pairs),
                      training.stride, features};
  const u32* rows = memory.at<u32>(task.begin);
  const u32* end = memory.at<u32>(task.end);
  Cell* cells = memory.at<Cell>(task.cells);
  u32* lock = memory.at<u32>(task.lock);
  const FeatureInfo& last = info[features - 1];
  if ((end - rows) * features < last.firstCell + last.binCount - info->firstCell) {
    addFewRows(table, rows, end, info, cells, lockCells(lock));
    return unlockCells(lock);
  }

  for (u32 feature = 0; feature < features; feature++)
    memset(scratch.cells[feature], 0, info[feature].binCount * sizeof(Packed));
  const u32 passes = (features + PASS - 1) / PASS;
  while (rows < end) {
    const u32 count = smaller(BLOCK, end - rows);
    const u32 kept = features <= 16 ? gather<16>(table, rows, count, scratch)
                                    : gather<32>(table, rows, count, scratch);
    rows += count;
    const u32 bursts = passes * (kept / BURST) + 1;
    Ahead ahead = {rows, rows + smaller(BLOCK, end - rows), (BLOCK + bursts - 1) / bursts};
    // The processor fetches ahead by itself where the rows are close together.
    if ((rows[-1] - *(rows - count)) * table.stride < 48 * count) ahead.end = rows;
    for (u32 first = 0, left = passes; left > 0; left--) {
      const u32 width = (features - first) / left;
      add<PASS>(scratch, kept, first, width, table, ahead);
      first += width;
    }
  }

  const bool overwrite = lockCells(lock);
  for (u32 feature = 0; feature < features; feature++) {
    Cell* wide = cells + info[feature].firstCell;
    if (overwrite) widen<true>(scratch.cells[feature], wide, info[feature].binCount);
    else widen<false>(scratch.cells[feature], wide, info[feature].binCount);
  }
  unlockCells(lock);
}
