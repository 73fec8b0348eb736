// Outside gem5 there is nothing for these to do. The probe stands in front of the first five.
#include "gem5/m5ops.h"

void m5_reset_stats(uint64_t, uint64_t) {}
void m5_dump_stats(uint64_t, uint64_t) {}
void m5_dump_reset_stats(uint64_t, uint64_t) {}
void m5_work_begin(uint64_t, uint64_t) {}
void m5_work_end(uint64_t, uint64_t) {}

void m5_add_symbol(uint64_t, const char*) {}
void m5_arm(uint64_t) {}
void m5_checkpoint(uint64_t, uint64_t) {}
void m5_debug_break() {}
void m5_dist_toggle_sync() {}
void m5_exit(uint64_t) {}
void m5_fail(uint64_t, uint64_t) {}
uint64_t m5_init_param(uint64_t, uint64_t) { return 0; }
void m5_load_symbol() {}
void m5_panic() {}
void m5_quiesce() {}
void m5_quiesce_cycle(uint64_t) {}
void m5_quiesce_ns(uint64_t) {}
uint64_t m5_quiesce_time() { return 0; }
uint64_t m5_read_file(void*, uint64_t, uint64_t) { return 0; }
uint64_t m5_rpns() { return 0; }
unsigned m5_sum(unsigned, unsigned, unsigned, unsigned, unsigned, unsigned) { return 0; }
void m5_switch_cpu() {}
void m5_wake_cpu(uint64_t) {}
void m5_workload() {}
uint64_t m5_write_file(void*, uint64_t, uint64_t, const char*) { return 0; }
