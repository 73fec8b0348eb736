/* The lease protocol, with tasks that do not depend on each other. See docs/models.md. */

#define TASKS 4

#include "run_state.pml"

inline cpu_body(begin, end) {
  d_step {
    do
    :: begin < end -> mark_run(begin); count_done(1); begin++
    :: else -> break
    od;
    skip
  }
}

inline gpu_body(task) {
  d_step { mark_run(task) }
}

inline check_result() { skip }

#include "worklist.pml"
#include "gpu.pml"
#include "feeder.pml"
