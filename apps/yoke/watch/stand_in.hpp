// The process that was started as `yoke watch` stands in for the program. Whoever started it can
// signal it, see it stop and wait for it. Its child, the watcher, does the work and never stops.
//
// A signal for the whole process group reaches the program by itself, and must not be passed on.
// The kernel does not say how a signal was addressed, but such a one reaches the watcher as well.
#pragma once

#include <csignal>

#include "io/base/descriptor.hpp"

namespace yoke::watch {

/// The watcher's hold on the stand-in.
class StandIn {
 public:
  /// Forks, and returns in the child alone, with every signal blocked. The parent ends as the child
  /// does. The process must have no other thread.
  StandIn();

  /// The signals that were blocked at the start.
  [[nodiscard]] const sigset_t& first_mask() const { return first_mask_; }

  /// Gives the program the signals that only the stand-in got, and kills it if that was killed.
  /// Waits up to a millisecond for one, if `idle`.
  void pass_signals(pid_t program, bool idle);

  /// Has it stop or go on, as the program has.
  void set_stopped(bool stopped) const;

  /// Has it end by this signal, whatever the watcher's status.
  void end_by(int signal) const;

 private:
  sigset_t first_mask_{};
  pid_t id_ = 0;
  io::Descriptor signals_;  ///< Each siginfo_t that it got.
  io::Descriptor ending_;
};

/// Call it just before the program starts. It was not there to get them, so they are passed on.
void forget_group_signals();

/// Call it once the program has ended. A further Ctrl-C then ends the watcher.
void allow_interrupt();

/// Closes the files that this process inherited, but for stderr. A reader of one then meets its end
/// as soon as the program closes it.
void close_inherited_files();

}  // namespace yoke::watch
