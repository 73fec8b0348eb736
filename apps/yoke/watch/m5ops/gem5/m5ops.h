/* The functions of gem5's m5ops library, for a program that runs outside gem5.
 *
 * Link with -lyoke_m5ops. They do nothing, and those with a result give 0. Under `yoke watch` the
 * first five are marks. To run the same source in gem5, use gem5's own header and libm5.a. */
#pragma once

#include <stdint.h> /* NOLINT(modernize-deprecated-headers): this is C as well. */

#ifdef __cplusplus
extern "C" {
#endif

void m5_reset_stats(uint64_t delay, uint64_t period);
void m5_dump_stats(uint64_t delay, uint64_t period);
void m5_dump_reset_stats(uint64_t delay, uint64_t period);
void m5_work_begin(uint64_t work_id, uint64_t thread_id);
void m5_work_end(uint64_t work_id, uint64_t thread_id);

/* NOLINTBEGIN(modernize-redundant-void-arg) */
void m5_add_symbol(uint64_t address, const char* symbol);
void m5_arm(uint64_t address);
void m5_checkpoint(uint64_t delay, uint64_t period);
void m5_debug_break(void);
void m5_dist_toggle_sync(void);
void m5_exit(uint64_t delay);
void m5_fail(uint64_t delay, uint64_t code);
uint64_t m5_init_param(uint64_t key_start, uint64_t key_end);
void m5_load_symbol(void);
void m5_panic(void);
void m5_quiesce(void);
void m5_quiesce_cycle(uint64_t cycles);
void m5_quiesce_ns(uint64_t nanoseconds);
uint64_t m5_quiesce_time(void);
uint64_t m5_read_file(void* buffer, uint64_t size, uint64_t offset);
uint64_t m5_rpns(void);
unsigned m5_sum(unsigned a, unsigned b, unsigned c, unsigned d, unsigned e, unsigned f);
void m5_switch_cpu(void);
void m5_wake_cpu(uint64_t cpu);
void m5_workload(void);
uint64_t m5_write_file(void* buffer, uint64_t size, uint64_t offset, const char* name);
/* NOLINTEND(modernize-redundant-void-arg) */

#ifdef __cplusplus
}
#endif
