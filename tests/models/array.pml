/* An Array of ROWS rows, with a window of KEPT rows on one GPU, through RUNS runs. Each run reads
 * it with a halo, sets it, or updates it; the program may look at it or edit it in between.
 *
 * A cell holds the number of the run that last set it, or GARBAGE. The CPU claims from the back and
 * the feeder from the front. A lease of a kept row is resident, and any other is streamed. */

bool read_stale_row, row_lost, copies_differ;
#define FORBID(fault, condition) fault = (condition); assert(!fault)

#define ROWS 3
#define KEPT 2
#define RUNS 3
#define GARBAGE 99

mtype = { reads, sets, updates };

byte host[ROWS], gpu[ROWS];
bool valid[ROWS], dirty[ROWS];

/* What each row should hold, and what else it may after a run that failed. */
byte expected[ROWS], before[ROWS];

mtype mode;
byte version, front, back, working;
bool stopped;

/* ArrayState does each of these under its mutex. */

inline write_back(row) {
  if
  :: dirty[row] -> host[row] = gpu[row]; dirty[row] = false
  :: else
  fi
}

inline open_on_host(row) {
  atomic {
    if
#ifndef BUG_NO_WRITE_BACK
    :: mode != sets -> write_back(row)
#endif
#ifdef BUG_DROPS_DIRTY_EARLY
    :: mode == sets -> dirty[row] = false
#endif
    :: else
    fi;
#ifndef BUG_KEEPS_CLEAN_COPY
    valid[row] = valid[row] && (mode == reads || dirty[row])
#endif
  }
}

inline written_on_host(row) {
#ifdef BUG_KEEPS_DIRTY_COPY
  skip
#else
  atomic { valid[row] = false; dirty[row] = false }
#endif
}

/* A task reads its own row, and under `reads` the next as well. */
#define LAST(task) (mode == reads && task + 1 < ROWS -> task + 1 : task)

proctype worker() {
  byte task, row;
  do
  :: atomic { !stopped && front < back -> back--; task = back };
     for (row : task .. LAST(task)) {
       open_on_host(row);
       atomic { FORBID(read_stale_row, mode != sets && host[row] != before[row]) }
     }
     if
     :: mode == reads
     :: mode != reads ->
        if
        :: host[task] = version; written_on_host(task)
        :: stopped -> host[task] = version   /* It was stopped after the row was set, */
        :: stopped                           /* or before. */
        fi
     fi
  :: stopped || front == back -> break
  od;
  working--
}

proctype feeder() {
  byte task, row, buffer;
  bool ran, wrote[ROWS];
  do
  :: atomic { !stopped && front < back -> task = front; front++ };
     buffer = GARBAGE;
     for (row : task .. LAST(task)) {
       if
       :: LAST(task) < KEPT && mode != sets && !valid[row] ->
          valid[row] = true;
          if
          :: gpu[row] = host[row]
#ifdef FAULT
          :: stopped = true; goto failed   /* The copy never arrives. */
#endif
          fi
       :: LAST(task) >= KEPT ->
          open_on_host(row);
          buffer = (mode == sets -> GARBAGE : host[row])
       :: else
       fi;
       atomic {
         FORBID(read_stale_row, mode != sets && (LAST(task) < KEPT -> gpu[row] : buffer) != before[row])
       }
     }

     /* A kernel that is aborted may or may not have run its task. */
     if
     :: ran = true
     :: stopped -> ran = false
     fi;
     if
     :: mode != reads && task < KEPT && ran -> gpu[task] = version; wrote[task] = true
     :: mode != reads && task >= KEPT && ran -> host[task] = version; written_on_host(task)
#ifdef BUG_COPIES_BACK_UNCHECKED
     :: mode != reads && task >= KEPT && !ran -> host[task] = buffer
#endif
     :: else
     fi
  :: stopped || front == back -> break
  od;
failed:
  atomic {
    for (row : 0 .. ROWS - 1) {
      if
      :: !stopped && wrote[row] -> valid[row] = true; dirty[row] = true
#ifndef BUG_TRUSTS_FAILED_RUN
      :: stopped -> valid[row] = dirty[row]
#endif
      :: else
      fi
    }
  };
  working--
}

init {
  byte row, found;
  for (row : 0 .. ROWS - 1) { gpu[row] = GARBAGE }
  for (version : 1 .. RUNS) {
    atomic {
      if :: mode = reads :: mode = sets :: mode = updates fi;
      for (row : 0 .. ROWS - 1) {
        before[row] = expected[row];
        expected[row] = (mode == reads -> expected[row] : version)
      }
      front = 0; back = ROWS; stopped = false; working = 2;
      run worker(); run feeder()
    }
#ifdef CANCEL
    if :: stopped = true :: skip fi;
#endif
    working == 0 && _nr_pr == 1;

    /* Every copy that counts must agree on what the run has left. */
    atomic {
      for (row : 0 .. ROWS - 1) {
        found = (dirty[row] -> gpu[row] : host[row]);
        FORBID(row_lost, found != expected[row] && !(stopped && found == before[row]));
        FORBID(copies_differ, valid[row] && gpu[row] != found);
        expected[row] = found
      }
    }
    if
    :: skip
    :: atomic { for (row : 0 .. ROWS - 1) { write_back(row) } }   /* host() */
    :: atomic {                                                   /* edit(), or an eviction */
         for (row : 0 .. ROWS - 1) { write_back(row); valid[row] = false; gpu[row] = GARBAGE }
       }
    fi
  }
}
