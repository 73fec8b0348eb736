/* A GPU: its block scheduler, and the task loop that blocks run (yoke/detail/task_loop.hpp).
 * The including model defines gpu_body(task). */

#define BLOCKS 3 /* In a launch. */
#ifndef SEATS
#define SEATS 2 /* The blocks that can be resident at once. */
#endif
#define SLOTS 2 /* The finite launches in flight. */
#define RING 3  /* Mailbox::capacity. */
#define OPEN 255

typedef Launch {
  byte begin, end, first_ticket; /* The LaunchArgs. */
  byte grid, waiting, running    /* Blocks. */
}
Launch launch[SLOTS];
byte tickets[SLOTS]; /* In device memory, where an add is atomic. */
#define ENDED(slot) (launch[slot].waiting + launch[slot].running == 0)

#if defined(IN_PLACE) && !defined(BUG_TWO_STREAMS)
#define NEXT_IN_STREAM(slot) (ENDED(1 - slot) || launch[slot].begin < launch[1 - slot].begin)
#else
#define NEXT_IN_STREAM(slot) true
#endif
#define MAY_START(slot) (launch[slot].waiting > 0 && NEXT_IN_STREAM(slot))

/* The rest of the Mailbox. A lap and a task are one word there, and change in one step here. */
byte order_lap[RING], order_task[RING], done_word[RING];
byte last_ticket = OPEN;
bool started;

#define LAP(ticket) (ticket / RING + 1)
#ifdef BUG_NO_LAP
#define ORDERED(ticket) (order_lap[ticket % RING] != 0)
#else
#define ORDERED(ticket) (order_lap[ticket % RING] == LAP(ticket))
#endif

inline draw_ticket() {
#ifdef BUG_BY_BLOCK_INDEX
  ticket = stride;
  stride = stride + launch[slot].grid;
#else
  ticket = tickets[slot] - launch[slot].first_ticket;
  tickets[slot]++;
#endif
#ifndef PER_LEASE
  started = started || ticket == 0
#endif
}

inline leave() {
  launch[slot].running--;
  slot = 0;
  ticket = 0;
  task = 0;
  goto end_idle
}

inline give_up() {
  gave_up = true;
  leave()
}

/* A place for one block. A block keeps it until it leaves, and blocks start in any order. */
active [SEATS] proctype seat() {
  byte slot, ticket, task, stride, predecessors;
end_idle:
  atomic {
    if
    :: MAY_START(0) -> slot = 0
    :: MAY_START(1) -> slot = 1
    fi;
    launch[slot].waiting--;
    launch[slot].running++;
#ifdef BUG_BY_BLOCK_INDEX
    stride = launch[slot].waiting
#endif
  };

  /* TaskLoop::run. A busy block looks at the abort word only now and then, so it may draw in spite
   * of it. */
  do
  :: atomic { abort_word -> give_up() }
#ifdef PER_LEASE
  :: atomic {
       draw_ticket();
       task = launch[slot].begin + ticket;
       if
       :: task >= launch[slot].end -> leave()
       :: else
       fi
     };
     gpu_body(task);
     d_step { ticket = 0; task = 0 }
#else
  :: d_step { draw_ticket() };
     if
     :: d_step { ORDERED(ticket) -> task = order_task[ticket % RING] }
     :: atomic { !ORDERED(ticket) && ticket >= last_ticket -> leave() }
     :: atomic { !ORDERED(ticket) && abort_word -> give_up() }
     fi;
     gpu_body(task);
     d_step { done_word[ticket % RING] = ticket + 1; ticket = 0; task = 0 }
#endif
  od
}
