/* In-place padding and unpadding (workloads/pad), on top of the lease protocol.
 * See docs/models.md. */

#define IN_PLACE

#ifdef FAR /* The rows move far, so that the CPU can move a claim directly. */
#define ROWS 4
#define COLS 1
#define PAD 1
#define TILE 2
#else /* They move by less than a tile, so that the CPU saves only a part of its source. */
#define ROWS 3
#define COLS 3
#define PAD 1
#define TILE 3
#endif

#define MIN(a, b) ((a) < (b) -> (a) : (b))

/* RowLayout. A claim is the tasks from `first` up to `last`; its ranges are of cells. */
#define WIDTH (COLS + PAD)
#define CELLS (ROWS * WIDTH)
#define TASKS (CELLS / TILE)
#define PACKED(cell) ((cell) / WIDTH * COLS + MIN((cell) % WIDTH, COLS))
#define PADDED(cell) ((cell) / COLS * WIDTH + (cell) % COLS)
#define FILL 255

#ifdef UNPAD
#define SOURCE_BEGIN(first, last) ((first) * TILE)
#define SOURCE_END(first, last) ((last) * TILE)
#define TARGET_BEGIN(first, last) PACKED((first) * TILE)
#define TARGET_END(first, last) PACKED((last) * TILE)
#define COMES_FROM(cell) PADDED(cell)
#define READER_OF(cell) ((cell) / TILE)
#define RESULT_CELLS (ROWS * COLS)
#else
#define SOURCE_BEGIN(first, last) PACKED((TASKS - (last)) * TILE)
#define SOURCE_END(first, last) PACKED((TASKS - (first)) * TILE)
#define TARGET_BEGIN(first, last) ((TASKS - (last)) * TILE)
#define TARGET_END(first, last) ((TASKS - (first)) * TILE)
#define COMES_FROM(cell) ((cell) % WIDTH < COLS -> PACKED(cell) : FILL)
#define READER_OF(cell) ((cell) < ROWS * COLS -> TASKS - 1 - PADDED(cell) / TILE : TASKS)
#define RESULT_CELLS CELLS
#endif
#define IN_TARGET(cell, first, last) \
  (cell >= TARGET_BEGIN(first, last) && cell < TARGET_END(first, last))

#include "run_state.pml"

/* A cell holds 0 while it has its first value, and then 1 + the cell that its value came from. */
byte matrix[CELLS];
#define VALUE(cell) (matrix[cell] == 0 -> cell : matrix[cell] - 1)
bool saved[CELLS]; /* Whether the cell's reader has a copy of it. */
byte flags;        /* A bit for each task that has published. */
#define BITS(first, last) ((1 << (last)) - (1 << (first)))

bool overwritten_before_load, wrong_result;
hidden byte cell, from, step;

inline load_cell(cell) {
  FORBID(overwritten_before_load, VALUE(cell) != cell)
}

/* All of the source, or only its overhang. */
inline save(first, last, all) {
  for (cell : SOURCE_BEGIN(first, last) .. SOURCE_END(first, last) - 1) {
    if
    :: all || !IN_TARGET(cell, first, last) -> load_cell(cell); saved[cell] = true
    :: else
    fi
  };
  skip
}

inline publish(first, last) { flags = flags | BITS(first, last) }

/* The earlier tasks whose source lies under the target. */
inline find_predecessors(first, last) {
  predecessors = 0;
  for (cell : TARGET_BEGIN(first, last) .. TARGET_END(first, last) - 1) {
    if
    :: READER_OF(cell) < first -> predecessors = predecessors | (1 << READER_OF(cell))
    :: else
    fi
  };
  skip
}
#define READY ((flags & predecessors) == predecessors)

/* RowMover's order: what is not saved is read from the matrix, just before it is moved. */
inline write(first, last) {
  for (step : 1 .. TARGET_END(first, last) - TARGET_BEGIN(first, last)) {
#ifdef UNPAD
    cell = TARGET_BEGIN(first, last) + step - 1;
#else
    cell = TARGET_END(first, last) - step;
#endif
    from = COMES_FROM(cell);
    if
    :: from != FILL && !saved[from] -> load_cell(from)
    :: else
    fi;
    matrix[cell] = (from == FILL -> FILL : from + 1)
  };
  for (step : first .. last - 1) { mark_run(step) };
  predecessors = 0
}
#define MOVED(cell) (COMES_FROM(cell) == FILL -> FILL : COMES_FROM(cell) + 1)

#ifdef UNPAD
#define ALL_OVERHANGS(first, last) (TARGET_END(first, last) <= SOURCE_BEGIN(first, last))
#else
#define ALL_OVERHANGS(first, last) (TARGET_BEGIN(first, last) >= SOURCE_END(first, last))
#endif
#ifdef BUG_DIRECT_MOVE_NOT_READY
#define MAY_MOVE_DIRECTLY(first, last) ALL_OVERHANGS(first, last)
#else
#define MAY_MOVE_DIRECTLY(first, last) (ALL_OVERHANGS(first, last) && READY)
#endif

/* Padding::cpu. */
inline cpu_body(begin, end) {
  d_step { find_predecessors(begin, end) };
  if
  :: MAY_MOVE_DIRECTLY(begin, end) ->
#ifdef BUG_DIRECT_MOVE_PUBLISHES_FIRST
     publish(begin, end);
#endif
     d_step { write(begin, end) };
     d_step { publish(begin, end); count_done(end - begin) }
  :: else ->
     d_step { save(begin, end, false) };
     publish(begin, end);
     if
#ifdef BUG_CPU_DOES_NOT_WAIT
     :: true ->
#else
     :: READY ->
#endif
        d_step { write(begin, end); count_done(end - begin) }
     :: d_step { !READY && stopped -> predecessors = 0 }
     fi
  fi
}

/* PadTile. */
inline gpu_body(task) {
#ifdef BUG_PUBLISHES_BEFORE_LOAD
  publish(task, task + 1);
#endif
  d_step { save(task, task + 1, true); find_predecessors(task, task + 1) };
  publish(task, task + 1);
  if
#ifdef BUG_GPU_DOES_NOT_WAIT
  :: true ->
#elif defined(BUG_WRITES_WHEN_ABORTED)
  :: READY || abort_word ->
#else
  :: READY ->
#endif
     d_step { write(task, task + 1) }
#ifndef BUG_WAIT_IGNORES_ABORT
  :: atomic { !READY && abort_word -> predecessors = 0; give_up() }
#endif
  fi
}

inline check_result() {
  for (cell : 0 .. RESULT_CELLS - 1) {
    FORBID(wrong_result, counted == TASKS && matrix[cell] != MOVED(cell))
  };
  skip
}

#include "worklist.pml"
#include "gpu.pml"
#include "feeder.pml"
