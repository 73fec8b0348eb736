// Starts the watched program with the probe in it, and passes signals on to it.
#pragma once

#include <csignal>
#include <optional>
#include <string>

#include "sdk/base/words.hpp"
#include "io/base/descriptor.hpp"

namespace yoke::watch {

struct Ending {
  int status = 0;  ///< As a shell gives it.
  int signal = 0;  ///< That which killed the program, if one did.
};

class Program {
 public:
  /// Throws InvalidArgument if it cannot be run. The process must have no other thread.
  Program(const cli::Words& words, const std::string& ring_path);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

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
