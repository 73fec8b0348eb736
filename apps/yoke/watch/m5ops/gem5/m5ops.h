/* The functions of gem5's m5ops library, for a program that runs outside gem5.
 *
 * Link with -lyoke_m5ops. They do nothing, and those with a result give 0. Under `yoke watch` the
 * first five are marks, and so are the hypercalls that begin and end work. To run the same source
 * in gem5, use gem5's own header and libm5.a. */
#pragma once

#include <stdint.h> /* NOLINT(modernize-deprecated-headers): this is C as well. */

#include "hypercall_ids.h"

/* clang-format off */
#define YOKE_M5_OPERATIONS(OPERATION) \
  OPERATION(void, m5_reset_stats, uint64_t delay, uint64_t period) \
  OPERATION(void, m5_dump_stats, uint64_t delay, uint64_t period) \
  OPERATION(void, m5_dump_reset_stats, uint64_t delay, uint64_t period) \
  OPERATION(void, m5_work_begin, uint64_t work_id, uint64_t thread_id) \
  OPERATION(void, m5_work_end, uint64_t work_id, uint64_t thread_id) \
  OPERATION(void, m5_hypercall, uint64_t id) \
  OPERATION(void, m5_add_symbol, uint64_t address, const char* symbol) \
  OPERATION(void, m5_arm, uint64_t address) \
  OPERATION(void, m5_checkpoint, uint64_t delay, uint64_t period) \
  OPERATION(void, m5_debug_break, void) \
  OPERATION(void, m5_dist_toggle_sync, void) \
  OPERATION(void, m5_exit, uint64_t delay) \
  OPERATION(void, m5_fail, uint64_t delay, uint64_t code) \
  OPERATION(uint64_t, m5_init_param, uint64_t key_start, uint64_t key_end) \
  OPERATION(void, m5_load_symbol, void) \
  OPERATION(void, m5_panic, void) \
  OPERATION(void, m5_quiesce, void) \
  OPERATION(void, m5_quiesce_cycle, uint64_t cycles) \
  OPERATION(void, m5_quiesce_ns, uint64_t nanoseconds) \
  OPERATION(uint64_t, m5_quiesce_time, void) \
  OPERATION(uint64_t, m5_read_file, void* buffer, uint64_t size, uint64_t offset) \
  OPERATION(uint64_t, m5_rpns, void) \
  OPERATION(unsigned, m5_sum, unsigned a, unsigned b, unsigned c, unsigned d, unsigned e, unsigned f) \
  OPERATION(void, m5_switch_cpu, void) \
  OPERATION(void, m5_wake_cpu, uint64_t cpu) \
  OPERATION(void, m5_workload, void) \
  OPERATION(uint64_t, m5_write_file, void* buffer, uint64_t size, uint64_t offset, const char* name)
/* clang-format on */

/* gem5 can be reached by an instruction, by a mapped address, or by semihosting. */
#define YOKE_M5_DECLARE(result, name, ...) \
  result name(__VA_ARGS__);                \
  result name##_addr(__VA_ARGS__);         \
  result name##_semi(__VA_ARGS__);

#ifdef __cplusplus
extern "C" {
#endif

YOKE_M5_OPERATIONS(YOKE_M5_DECLARE) /* NOLINT(modernize-redundant-void-arg) */

#ifdef __cplusplus
}
#endif
