// Starts the watched program with the probe in it, and passes signals on to it.
#pragma once

#include <csignal>
#include <optional>
#include <string>

#include "io/base/descriptor.hpp"
#include "sdk/base/words.hpp"

namespace yoke::watch {

struct Ending {
  int status = 0;  ///< As a shell gives it.
  int signal = 0;  ///< That which killed the program, if one did.
};

class WatchedProgram {
 public:
  /// Throws InvalidArgument if it cannot be run. The process must have no other thread.
  WatchedProgram(const cli::Words& words, const std::string& ring_path);
  WatchedProgram(const WatchedProgram&) = delete;
  WatchedProgram& operator=(const WatchedProgram&) = delete;
  ~WatchedProgram();

  /// Sleeps for up to a millisecond, if `idle`.
  std::optional<Ending> poll(bool idle);

 private:
  std::string probe_path();

  io::Descriptor probe_;
  sigset_t handled_{};
  sigset_t mask_before_{};
  pid_t id_ = 0;
};

}  // namespace yoke::watch
