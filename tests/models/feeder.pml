/* The feeder (gpu/feeder.cpp) with either channel (gpu/channel.cpp), and the end of the run. */

chan in_flight = [2] of {byte}; /* Each lease's size, or with PER_LEASE its slot. */

/* Any CUDA call may return at once, or only when the kernel has ended. */
inline return_from_launch(slot) {
  if
  :: skip
  :: skip; ENDED(slot)
  fi
}

#ifdef PER_LEASE /********************************************************************************/

byte drawn[SLOTS];
bit next_slot;

#define HAS_ROOM nfull(in_flight)
#define DRAINED (ENDED(0) && ENDED(1))

inline send_lease() {
  d_step {
    launch[next_slot].begin = begin;
    launch[next_slot].end = end;
    launch[next_slot].grid = end - begin;
    launch[next_slot].waiting = end - begin;
    launch[next_slot].first_ticket = drawn[next_slot];
    drawn[next_slot] = drawn[next_slot] + (end - begin);
#ifndef BUG_FORGETS_LAST_DRAWS
    drawn[next_slot] = drawn[next_slot] + launch[next_slot].grid;
#endif
    in_flight!next_slot;
    next_slot = 1 - next_slot;
    begin = 0;
    end = 0
  };
  return_from_launch(1 - next_slot)
}

#ifdef BUG_IGNORES_GAVE_UP
#define FINISHED(slot) ENDED(slot)
#else
#define FINISHED(slot) (ENDED(slot) && !gave_up)
#endif

inline receive_lease() {
  d_step {
    (in_flight?[0] && FINISHED(0)) || (in_flight?[1] && FINISHED(1)) ->
    in_flight?oldest;
    count_done(launch[oldest].end - launch[oldest].begin);
    oldest = 0
  }
}

#if defined(IN_PLACE) && !defined(BUG_NO_COMPANION)
/* Passes a stop signal on to the kernels while the feeder is blocked in a launch. */
active proctype companion() {
end_no_alarm:
  d_step { stopped -> abort_word = true }
}
#endif

#else /* Resident *********************************************************************************/

byte issued, finished, received;

#define DRAINED (launch[0].grid != 0 && ENDED(0))

#ifdef BUG_RING_OVERRUN
#define HAS_ROOM (nfull(in_flight) && started)
#else
#define HAS_ROOM (nfull(in_flight) && issued - received + MAX_CLAIM <= RING && started)
#endif

inline send_lease() {
  in_flight!end - begin;
  do
  :: d_step {
       begin < end ->
       order_lap[issued % RING] = LAP(issued);
       order_task[issued % RING] = begin;
       issued++;
       begin++
     }
  :: d_step { begin == end -> begin = 0; end = 0 }; break
  od
}

#define OLDEST_IS_DONE in_flight?[eval(finished - received)]

inline receive_lease() {
  if
  :: d_step { OLDEST_IS_DONE -> in_flight?_; count_done(finished - received); received = finished }
  :: d_step { !OLDEST_IS_DONE && done_word[finished % RING] == finished + 1 -> finished++ }
  fi
}

inline launch_resident() {
  d_step { launch[0].grid = BLOCKS; launch[0].waiting = BLOCKS }
}

#ifndef BUG_FEEDER_LAUNCHES
/* A thread of its own, so it does not matter whether the call blocks. */
active proctype launcher() { launch_resident() }
#endif

#endif /******************************************************************************************/

active proctype feeder() {
  byte begin, end, oldest;
#ifdef BUG_FEEDER_LAUNCHES
  launch_resident();
  return_from_launch(0);
#endif
  /* LeaseLoop::run, which polls these in turn. Here it takes them in any order. */
  do
  :: stopped -> abort_word = true; break
  :: receive_lease()
#ifdef BUG_SHARED_COUNTER
  /* To the CPU, a GPU's atomic add across PCIe is a load and then a store. */
  :: d_step { HAS_ROOM && UNCLAIMED(GPU) -> begin = cursor; end = begin + 1 };
     cursor = end;
#else
  :: atomic { HAS_ROOM && UNCLAIMED(GPU) -> claim_any_size(GPU, begin, end) };
#endif
     send_lease()
  :: empty(in_flight) && !UNCLAIMED(GPU) -> break
  od;
#if !defined(PER_LEASE) && !defined(BUG_NEVER_CLOSES)
  last_ticket = issued;
#endif

  /* Execution::finish. */
  joined == WORKERS && DRAINED;
  d_step {
    FORBID(task_lost, !stopped && counted != TASKS);
    check_result()
  }
}
