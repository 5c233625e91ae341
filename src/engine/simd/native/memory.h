// What the native loops share. The build writes layouts.h, which has the kernels' structs.
#pragma once
#include <stdint.h>
#include <string.h>

#include "layouts.h"

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;

// Inlining compiles a function again for the instruction set of each caller.
#define INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#endif

/** A WebAssembly memory, in which the structs' addresses are offsets. */
struct Memory {
  u8* base;

  template <class T>
  T* at(u32 address) const {
    return reinterpret_cast<T*>(base + address);
  }
};

INLINE u32 smaller(u32 a, u32 b) { return a < b ? a : b; }
