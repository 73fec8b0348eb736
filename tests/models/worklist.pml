/* The worklist (schedule/worklist.hpp), the stop signal, and the CPU workers (run/worker.cpp).
 * The including model defines TASKS and cpu_body(begin, end). */

#ifndef WORKERS
#define WORKERS 1
#endif
#define MAX_CLAIM 2

#define CPU 0
#define GPU 1

#ifdef STRIPE
/* A static split: the CPU has the first task of each stripe, and each side has a cursor. */
byte cursor[2] = {0, 1};
#define CURSOR(side) cursor[side]
#define OWNS(side, task) ((task % STRIPE == 0) == (side == CPU))
#else
byte cursor;
#define CURSOR(side) cursor
#define OWNS(side, task) true
#endif
#define UNCLAIMED(side) (CURSOR(side) < TASKS)

/* Up to `most` consecutive tasks. A compare-and-swap loop takes effect in one step. */
inline claim(side, most, begin, end) {
  begin = CURSOR(side);
  end = begin;
  do
  :: end < TASKS && end - begin < most && OWNS(side, end) -> end++
  :: else -> break
  od;
  CURSOR(side) = end;
  do
  :: UNCLAIMED(side) && !OWNS(side, CURSOR(side)) -> CURSOR(side)++
  :: else -> break
  od;
  skip
}

inline claim_any_size(side, begin, end) {
  if
  :: d_step { claim(side, 1, begin, end) }
  :: d_step { claim(side, MAX_CLAIM, begin, end) }
  fi
}

#ifdef CANCEL
/* Cancellation stands for every cause of a stop signal. It comes at any moment. */
active proctype canceller() { stopped = true }
#endif

active [WORKERS] proctype worker() {
  byte begin, end, predecessors;
  do
  :: stopped || !UNCLAIMED(CPU) -> break
  /* Also after a stop signal, which may have been raised since the worker looked. */
  :: atomic { UNCLAIMED(CPU) -> claim_any_size(CPU, begin, end) };
     cpu_body(begin, end);
     d_step { begin = 0; end = 0 }
  od;
  joined++
}
