// The native form of `divideRows` in kernels/partition.ts.
// Scratch:
//   leftRows, rightRows  u32 [rows]
//   bins                 u8  [rows]  each row's bin of the split's feature
#pragma once
#include "memory.h"

/** The rows still to be divided, and the ends of the two sides so far. */
struct Division {
  const u32* rows;
  const u32* end;
  const u8* bins;
  const u8* leftBins;
  u32* left;
  u32* right;
};

INLINE void divideOneByOne(Division& state) {
  auto [rows, end, bins, leftBins, left, right] = state;
  for (; rows < end; rows++, bins++) {
    const u32 isLeft = leftBins[*bins >> 3] >> (*bins & 7) & 1;
    // The row is written to both sides and kept on one, which takes no branch.
    *left = *right = *rows;
    left += isLeft;
    right += 1 - isLeft;
  }
  state = {rows, end, bins, leftBins, left, right};
}

#ifdef AVX2
/** Entry m lists the positions of m's set bits, a byte for each. */
constexpr struct Positions {
  u64 of[256] = {};
  constexpr Positions() {
    for (u32 mask = 0; mask < 256; mask++)
      for (int bit = 7; bit >= 0; bit--)
        if (mask >> bit & 1) of[mask] = of[mask] << 8 | bit;
  }
} POSITIONS;

/** Writes eight rows, with those whose bits are set in `mask` first. */
AVX2 INLINE void compress(u32* to, __m256i rows, u32 mask) {
  const __m256i positions = _mm256_cvtepu8_epi32(_mm_loadl_epi64((__m128i*)&POSITIONS.of[mask]));
  _mm256_storeu_si256((__m256i*)to, _mm256_permutevar8x32_epi32(rows, positions));
}

AVX2 static void divideByEights(Division& state) {
  auto [rows, end, bins, leftBins, left, right] = state;
  const __m256i set = _mm256_loadu_si256((__m256i*)leftBins);
  for (; end - rows >= 8; rows += 8, bins += 8) {
    // Each lane takes its bin's word of the set, and shifts the bin's bit into the sign.
    const __m256i bin = _mm256_cvtepu8_epi32(_mm_loadl_epi64((__m128i*)bins));
    const __m256i word = _mm256_permutevar8x32_epi32(set, _mm256_srli_epi32(bin, 5));
    const __m256i sign = _mm256_sllv_epi32(word, _mm256_andnot_si256(bin, _mm256_set1_epi32(31)));
    const u32 mask = _mm256_movemask_ps(_mm256_castsi256_ps(sign));
    const __m256i eight = _mm256_loadu_si256((__m256i*)rows);
    compress(left, eight, mask);
    compress(right, eight, mask ^ 255);
    left += __builtin_popcount(mask);
    right += 8 - __builtin_popcount(mask);
  }
  state = {rows, end, bins, leftBins, left, right};
  divideOneByOne(state);
}
#endif

template <void divide(Division&)>
INLINE void divideRows(Memory memory, const Training& training, const PartitionTask& task,
                       u8* scratch) {
  const u32* rows = memory.at<u32>(task.begin);
  const u32 count = (task.end - task.begin) / 4;
  u32* leftRows = reinterpret_cast<u32*>(scratch);
  u32* rightRows = leftRows + count;
  u8* bins = reinterpret_cast<u8*>(rightRows + count);

  // The bins are read in a separate pass. No store's address then waits for one, so cache misses overlap.
  const u8* column = memory.at<u8>(training.binsByFeature + task.feature * training.pitch);
#pragma GCC unroll 8
  for (u32 index = 0; index < count; index++) bins[index] = column[rows[index]];
  Division state = {rows, rows + count, bins, memory.at<u8>(task.leftBins), leftRows, rightRows};
  divide(state);

  u32* cursors = memory.at<u32>(task.cursors);
  const u32 leftBytes = 4 * (state.left - leftRows);
  const u32 rightBytes = 4 * (state.right - rightRows);
  const u32 leftAt = __atomic_fetch_add(cursors, leftBytes, __ATOMIC_SEQ_CST);
  const u32 rightAt = __atomic_sub_fetch(cursors + 1, rightBytes, __ATOMIC_SEQ_CST);
  memcpy(memory.at<u8>(leftAt), leftRows, leftBytes);
  memcpy(memory.at<u8>(rightAt), rightRows, rightBytes);
}
