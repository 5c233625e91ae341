// The Node-API addon. It exports the loops once for each instruction set that the processor has.
// It keeps no state: every call brings a view of the memory, which may have moved since the last.
#define NAPI_VERSION 8
#include <node_api.h>
#include <sys/mman.h>

#include "histogram.h"
#include "partition.h"

/** Calls a loop with (a view that starts the memory, then the addresses of training, task and scratch). */
template <class Task, void loop(Memory, const Training&, const Task&, u8*)>
static napi_value call(napi_env env, napi_callback_info info) {
  size_t count = 4;
  napi_value values[4];
  void* base = nullptr;
  u32 training, task, scratch;
  if (napi_get_cb_info(env, info, &count, values, nullptr, nullptr) ||
      napi_get_typedarray_info(env, values[0], nullptr, nullptr, &base, nullptr, nullptr) ||
      napi_get_value_uint32(env, values[1], &training) ||
      napi_get_value_uint32(env, values[2], &task) ||
      napi_get_value_uint32(env, values[3], &scratch) || !base) {
    napi_throw_type_error(env, nullptr, "A native loop takes a view of memory and three addresses.");
    return nullptr;
  }
  const Memory memory = {static_cast<u8*>(base)};
  loop(memory, *memory.at<Training>(training), *memory.at<Task>(task), memory.at<u8>(scratch));
  return nullptr;
}

/** Gives Linux advice on the pages of a Uint8Array that starts at a page. A refusal changes nothing. */
template <int ADVICE>
static napi_value advise([[maybe_unused]] napi_env env, [[maybe_unused]] napi_callback_info info) {
#ifdef __linux__
  size_t count = 1, bytes;
  napi_value view;
  void* base;
  if (!napi_get_cb_info(env, info, &count, &view, nullptr, nullptr) &&
      !napi_get_typedarray_info(env, view, nullptr, &bytes, &base, nullptr, nullptr))
    madvise(base, bytes, ADVICE);
#endif
  return nullptr;
}

#ifndef __linux__
#undef MADV_DONTNEED
enum { MADV_HUGEPAGE, MADV_DONTNEED };
#endif
/** Huge pages spare scattered reads most TLB misses. */
constexpr napi_callback adviseHugePages = advise<MADV_HUGEPAGE>;
/** Returns the pages to the system, which WebAssembly cannot do. They then read as zeros. */
constexpr napi_callback discardPages = advise<MADV_DONTNEED>;

#ifdef AVX2
AVX2 static void sumRowsAvx2(Memory memory, const Training& training, const HistogramTask& task,
                             u8* scratch) {
  sumRows(memory, training, task, scratch);
}
#endif

static void exportLoops(napi_env env, napi_value exports, const char* name, napi_callback sum,
                        napi_callback divide) {
  const napi_property_descriptor methods[] = {
      {"sumRows", nullptr, sum, nullptr, nullptr, nullptr, napi_enumerable, nullptr},
      {"divideRows", nullptr, divide, nullptr, nullptr, nullptr, napi_enumerable, nullptr},
      {"adviseHugePages", nullptr, adviseHugePages, nullptr, nullptr, nullptr, napi_enumerable, nullptr},
      {"discardPages", nullptr, discardPages, nullptr, nullptr, nullptr, napi_enumerable, nullptr},
  };
  napi_value loops;
  if (!napi_create_object(env, &loops) && !napi_define_properties(env, loops, 4, methods))
    napi_set_named_property(env, exports, name, loops);
}

NAPI_MODULE_INIT() {
  exportLoops(env, exports, "baseline", call<HistogramTask, sumRows>,
              call<PartitionTask, divideRows<divideOneByOne>>);
#ifdef AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2"))
    exportLoops(env, exports, "avx2", call<HistogramTask, sumRowsAvx2>,
                call<PartitionTask, divideRows<divideByEights>>);
#endif
  return exports;
}
