// Outside gem5 there is nothing for these to do. The probe stands in front of those that are marks.
#include "gem5/m5ops.h"

#include "m5_mmap.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define YOKE_M5_DEFINE(result, name, ...)              \
  result name(__VA_ARGS__) { return result(); }        \
  result name##_addr(__VA_ARGS__) { return result(); } \
  result name##_semi(__VA_ARGS__) { return result(); }

YOKE_M5_OPERATIONS(YOKE_M5_DEFINE)  // NOLINT(misc-unused-parameters,modernize-redundant-void-arg)

void* m5_mem;
uint64_t m5op_addr;
const char* m5_mmap_dev;

void map_m5_mem() {}
void unmap_m5_mem() {}
