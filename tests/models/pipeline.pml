/* A pipeline of 3 stages over 4 batches, with pipes of 2 slots. Each stage is fixed on the CPU, is
 * fixed on the GPU, or may use either. A stop signal is raised at any moment, or never. */

bool overwritten_before_read, work_after_end, batch_lost;
#define FORBID(fault, condition) fault = (condition); assert(!fault)

#define STAGES 3
#define BATCHES 4
#define DEPTH 2

mtype = { cpu, gpu, either };
mtype side[STAGES];
byte done[STAGES];
/* The batch, from 1, that each stage has last put into each slot of its pipe. */
byte piped[STAGES * DEPTH];
bool stopped, waiting[2], ended[2];
byte drivers = 2;

#define OWN(stage) ((side[stage] == gpu) == for_gpu)
#ifdef BUG_NO_BOUND
#define ROOM true
#else
#define ROOM (done[0] < done[STAGES - 1] + DEPTH)
#endif
#define READY_0 (OWN(0) && done[0] < BATCHES && ROOM)
#define READY(stage) (OWN(stage) && done[stage] < done[stage - 1])
#define LEFT(stage) (OWN(stage) && done[stage] < BATCHES)

inline notify_all() { waiting[0] = false; waiting[1] = false }

/* An atomic block is the pipeline's mutex. */
proctype driver(bool for_gpu) {
  byte stage, slot;
  do
  :: atomic {
       if
       :: stopped || !(LEFT(0) || LEFT(1) || LEFT(2)) ->
#ifndef BUG_STOPS_QUIETLY
          notify_all();
#endif
          break
       :: else ->
          stage = (READY(2) -> 2 : (READY(1) -> 1 : (READY_0 -> 0 : STAGES)));
          waiting[for_gpu] = stage == STAGES
       fi
     }
     if
     :: stage == STAGES -> !waiting[for_gpu]
     :: else ->
        slot = done[stage] % DEPTH;
        piped[stage * DEPTH + slot] = done[stage] + 1;
        FORBID(overwritten_before_read,
               stage != 0 && piped[(stage - 1) * DEPTH + slot] != done[stage] + 1);
        FORBID(work_after_end, side[stage] != gpu && ended[0] || side[stage] != cpu && ended[1]);
        atomic { done[stage]++; notify_all() }
     fi
  od;
#ifdef BUG_ENDS_GPU_EARLY
  ended[for_gpu] = true;
#else
  ended[for_gpu] = !for_gpu || side[0] != either && side[1] != either && side[2] != either;
#endif
  drivers--
}

init {
  byte stage;
  atomic {
    for (stage : 0 .. STAGES - 1) {
      if
      :: side[stage] = cpu
      :: side[stage] = gpu
      :: side[stage] = either
      fi
    }
    run driver(false);
    run driver(true)
  }
  if
  :: stopped = true
  :: skip
  fi;
  drivers == 0;
  FORBID(batch_lost, !stopped && done[STAGES - 1] != BATCHES)
}
