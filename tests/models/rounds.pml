/* A search of a tree of 7 nodes in rounds, each on the CPU, on the GPU or on both. The GPU's queue
 * starts with room for one item, and the GPU may fail in any round.
 *
 * A set of nodes is a bit for each. A node marks its children as seen, which is a combined value
 * under the rule max, and pushes those that its side had not seen. It also adds 1 to a sum. */

bool item_lost, wrong_values;
#define FORBID(fault, condition) fault = (condition); assert(!fault)

#define NODES 7
#define ALL 127
#define CHILDREN(node) (node < 3 -> 6 << 2 * node : 0)

/* The host's, as of the end of some round. */
byte items = 1, seen = 1, sum;
byte next, spare_seen, spare_sum;
/* The GPU's, while it is ahead. */
byte gpu_items, gpu_seen, gpu_sum, gpu_next, pushes, capacity = 1;
bool ahead, shared, gpu_open = true;

inline send() {
  gpu_items = items; gpu_seen = seen;
  gpu_sum = sum;
  spare_seen = seen; spare_sum = sum; ahead = true
}

inline fetch() {
  items = next | gpu_items; seen = seen | gpu_seen;
#ifdef BUG_SUMS_TWICE
  sum = sum + gpu_sum;
#else
  sum = sum + gpu_sum - spare_sum;
#endif
  next = 0; ahead = false; shared = false
}

inline undo() {
#ifndef BUG_KEEPS_CPUS_PART
  if
  :: shared -> seen = spare_seen; sum = spare_sum
  :: else
  fi;
#endif
  next = 0; ahead = false; shared = false
}

inline on_cpu(node) {
  next = next | (CHILDREN(node) & ~seen); seen = seen | CHILDREN(node); sum++
}

inline on_gpu(node) {
  gpu_sum++;
  for (child : 0 .. NODES - 1) {
    if
    :: CHILDREN(node) & ~gpu_seen & 1 << child ->
       gpu_seen = gpu_seen | 1 << child;
       gpu_next = gpu_next | (pushes < capacity -> 1 << child : 0);
       pushes++
    :: else
    fi
  }
}

active proctype rounds() {
  byte node, child;
  do
  :: (ahead -> gpu_items : items) == 0 -> break
  :: (ahead -> gpu_items : items) != 0 ->
     if
     :: ahead -> fetch()
     :: else
     fi;
     for (node : 0 .. NODES - 1) {
       if
       :: items & 1 << node -> on_cpu(node)
       :: else
       fi
     }
     items = next; next = 0
  :: (ahead -> gpu_items : items) != 0 && gpu_open ->
     if
     :: !ahead -> send(); if :: shared = true :: skip fi
     :: else
     fi;
     gpu_next = 0; pushes = 0;
     for (node : 0 .. NODES - 1) {
       if
       :: gpu_items & 1 << node -> on_gpu(node)
       :: gpu_items & 1 << node && shared -> on_cpu(node)
       :: else
       fi
     }
     if
     :: gpu_open = false; undo()
#ifndef BUG_IGNORES_FULL_QUEUE
     :: pushes > capacity -> capacity = pushes; undo()
     :: pushes <= capacity ->
#else
     ::
#endif
        gpu_items = gpu_next;
        if
        :: shared -> fetch()
        :: else
        fi
     fi
  od;
#ifndef BUG_NO_FETCH_AT_END
  if
  :: ahead -> fetch()
  :: else
  fi;
#endif
  FORBID(item_lost, sum + (ahead -> gpu_sum - spare_sum : 0) < NODES);
  FORBID(wrong_values, seen != ALL || sum != NODES)
}
