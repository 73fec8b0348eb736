/* A chain of 2 loops, each of which reads a row and its neighbours as the loop before left them.
 * A row holds the number of loops that it has been through. The GPU slides down each slab or seam
 * that it claims, a row at a time, through a ring, with 3 strides in flight. A CPU worker runs
 * those that it claims in place. The seams are a second job. */

bool wrong_step, row_lost, wrong_result;
#define FORBID(fault, condition) fault = (condition); assert(!fault)

#ifndef SLABS
#define SLABS 1
#endif
#define LOOPS 2
#define REACH (LOOPS + 1)
#define HEIGHT (SLABS == 1 -> 8 : 2 * REACH)
#define ROWS (SLABS * HEIGHT)
#define SLOTS 3
#ifdef BUG_SMALL_RING
#define RING (REACH + SLOTS - 1)
#else
#define RING (REACH + SLOTS)
#endif
#ifdef PERIODIC
#define ROUND true
#else
#define ROUND false
#endif
#ifdef BUG_NO_LAG
#define LAG(loop) 1
#else
#define LAG(loop) (loop)
#endif
#ifdef BUG_LEAVES_EARLY
#define TRAIL 1
#else
#define TRAIL REACH
#endif

byte host[12], ring[6];
byte owner[6];  /* The row, from 1, that each place of the ring holds and has not sent back. */
bool seams, stopped;
byte next_part, busy;

/* The part in the GPU's hands, and its strides. Rows past the last go round to the first. */
byte part, head;
mtype = { free, sent, copied_in, ran, copied_out };
mtype state[SLOTS] = free;
byte stride[SLOTS];

#define PARTS (seams && !ROUND -> SLABS - 1 : SLABS)
#define FIRST(p) (seams -> (p + 1) * HEIGHT - REACH : p * HEIGHT)
#define COUNT (seams -> 2 * REACH : HEIGHT)
#define BEGIN(p, loop) (seams -> (p + 1) * HEIGHT - LAG(loop) \
                              : p * HEIGHT + (ROUND || p != 0 -> LAG(loop) : 0))
#define END(p, loop) (seams -> (p + 1) * HEIGHT + LAG(loop) \
                            : (p + 1) * HEIGHT - (ROUND || p + 1 != SLABS -> LAG(loop) : 0))
#define PLACE(row) ((head + (row) + RING - FIRST(part)) % RING)
#define IN_RING(row) ring[PLACE(row)]
#define ON_HOST(row) host[(row) % ROWS]
/* With two grids that trade places, a neighbour may be one loop ahead and no more. */
#define USABLE(value, loop) (value == loop - 1 || value == loop)
#define STEP(AT, row, loop) \
  FORBID(wrong_step, AT(row) != loop - 1 || row != 0 && !USABLE(AT(row - 1), loop) || \
                     (ROUND || row + 1 != ROWS) && !USABLE(AT(row + 1), loop)); \
  AT(row) = loop
#define ANY(test) (test(0) || test(1) || test(2))

/* The copy engines and the kernels. Spin numbers an mtype's names downwards, so RANK turns them. */
#define RANK(slot) (free - state[slot])
#define WAITS_FOR(other) (state[other] != free && RANK(other) <= RANK(slot) && stride[other] < stride[slot])
proctype stream(byte slot) {
  byte loop;
  short row;
end:
  do
  :: d_step {
       state[slot] == sent && !ANY(WAITS_FOR) ->
       row = FIRST(part) + stride[slot];
       if
       :: stride[slot] < COUNT ->
          FORBID(row_lost, owner[PLACE(row)] != 0);
          owner[PLACE(row)] = row + 1;
          IN_RING(row) = ON_HOST(row)
       :: else
       fi;
       state[slot] = copied_in; row = 0
     }
#ifdef BUG_STRIDES_OVERLAP
  :: d_step { state[slot] == copied_in ->
#else
  :: d_step { state[slot] == copied_in && !ANY(WAITS_FOR) ->
#endif
       for (loop : 1 .. LOOPS) {
         row = FIRST(part) + stride[slot] - LAG(loop);
         if
         :: row >= BEGIN(part, loop) && row < END(part, loop) -> STEP(IN_RING, row, loop)
         :: else
         fi
       }
       state[slot] = ran; row = 0
     }
  :: d_step {
       state[slot] == ran ->
       row = FIRST(part) + stride[slot] - TRAIL;
       if
       :: row >= FIRST(part) && row < FIRST(part) + COUNT ->
          ON_HOST(row) = IN_RING(row);
          owner[PLACE(row)] = 0
       :: else
       fi;
       state[slot] = copied_out; row = 0
     }
  od
}

#define IS_OLDER(other) (state[other] != free && stride[other] < stride[slot])
#define IN_FLIGHT(other) (state[other] != free)
inline serve(which) {
  atomic {
    slot = which;
    if
    :: state[slot] == free && next < COUNT + REACH && !stopped ->
       stride[slot] = next; next++; state[slot] = sent
#ifdef BUG_FREES_ANY_SLOT
    :: state[slot] == copied_out -> state[slot] = free; stride[slot] = 0
#else
    :: state[slot] == copied_out && !ANY(IS_OLDER) -> state[slot] = free; stride[slot] = 0
#endif
    :: else
    fi;
    slot = 0
  }
}

proctype feeder() {
  byte next, slot;
end:
  do
  :: atomic { next_part < PARTS && !stopped -> part = next_part; next_part++; busy++; next = 0 }
     do
     :: serve(0)
     :: serve(1)
     :: serve(2)
     :: (next == COUNT + REACH || stopped) && !ANY(IN_FLIGHT) -> break
     od;
     atomic { head = (head + COUNT) % RING; busy-- }
  od
}

proctype worker() {
  byte own, loop, row;
end:
  do
  :: atomic { next_part < PARTS && !stopped -> own = next_part; next_part++; busy++ }
     for (loop : 1 .. LOOPS) {
       d_step {
         for (row : BEGIN(own, loop) .. END(own, loop) - 1) { STEP(ON_HOST, row, loop) }
         row = 0
       }
     }
     busy--
  od
}

#ifdef CANCEL
active proctype stopper() { stopped = true }
#endif

init {
  byte row;
  atomic { run stream(0); run stream(1); run stream(2); run feeder(); run worker() }
#ifdef BUG_SEAMS_EARLY
  atomic { next_part == PARTS && !ANY(IN_FLIGHT) -> seams = true; next_part = 0 }
#else
  atomic { (next_part == PARTS || stopped) && busy == 0 -> seams = true; next_part = 0 }
#endif
  (next_part == PARTS || stopped) && busy == 0;
  for (row : 0 .. ROWS - 1) { FORBID(wrong_result, !stopped && host[row] != LOOPS) }
}
