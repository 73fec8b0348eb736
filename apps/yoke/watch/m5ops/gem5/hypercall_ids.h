/* The ids that gem5's standard library gives a meaning to, for m5_hypercall. */
#pragma once

/* NOLINTBEGIN(readability-identifier-naming,performance-enum-size): gem5 has them so. */
enum {
  M5_HYPERCALL_KERNEL_BOOTED = 1,
  M5_HYPERCALL_AFTER_BOOT = 2,
  M5_HYPERCALL_AFTER_BOOT_SCRIPT = 3,
  M5_HYPERCALL_WORK_BEGIN = 4,
  M5_HYPERCALL_WORK_END = 5,
  M5_HYPERCALL_SCHEDULED_EXIT = 6,
  M5_HYPERCALL_CHECKPOINT = 7,
  M5_HYPERCALL_ORCHESTRATOR = 1000
};
/* NOLINTEND(readability-identifier-naming,performance-enum-size) */
