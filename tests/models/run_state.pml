/* What the parts of a model share, and the checks that hold for every workload. */

bool stopped;      /* The host's abort word. */
bool abort_word; /* Mailbox::abort, which is what blocks see. */
bool gave_up;    /* Mailbox::gave_up. */
byte joined;     /* The host threads that have left the run. */

bool ran[TASKS];
byte ran_count;
byte counted; /* The tasks that the dispatcher believes are done. */

/* Each fault has a name, so that a test can tell which one the verifier found. */
bool ran_twice, counted_but_not_run, task_lost;
#define FORBID(fault, condition) fault = (condition); assert(!fault)

inline mark_run(task) {
  FORBID(ran_twice, ran[task]);
  ran[task] = true;
  ran_count++
}

inline count_done(tasks) {
  counted = counted + tasks;
  FORBID(counted_but_not_run, counted > ran_count)
}
