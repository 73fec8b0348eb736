/* What a program for gem5 calls before the _addr operations. Outside gem5 nothing is mapped. */
#pragma once

#include <stdint.h> /* NOLINT(modernize-deprecated-headers): this is C as well. */

#ifdef __cplusplus
extern "C" {
#endif

extern void* m5_mem;
extern uint64_t m5op_addr;
extern const char* m5_mmap_dev;

void map_m5_mem(void);   /* NOLINT(modernize-redundant-void-arg) */
void unmap_m5_mem(void); /* NOLINT(modernize-redundant-void-arg) */

#ifdef __cplusplus
}
#endif
