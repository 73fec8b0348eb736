// A built-in command or a plugin's, with its data loaded, ready to run any number of times.
#pragma once

#include <memory>

#include "sdk/data/host.hpp"

namespace yoke::cli {

class Prepared {
 public:
  Prepared(const plugin::Command& command, std::unique_ptr<CommandHost> host);
  /// The same with a host of its own, which loads the data whatever its size.
  Prepared(const plugin::Command& command, const plugin::Arguments& arguments,
           const CommonOptions& options, Runtime& runtime);

  /// Restores the input, and gives the workload for one run. It lasts until the next call.
  WorkloadRef fresh();
  /// The same for a command that runs its own workload; empty for any other.
  plugin::Call call();
  /// These two speak of the latest run.
  plugin::Result result();
  /// Throws an Error that says where the result differs from the reference, if it does.
  void verify();

  /// For each input, words such as "photo.png (512x512 u8)".
  [[nodiscard]] Words inputs() const;
  [[nodiscard]] Memory memory() const { return host_->memory(); }
  [[nodiscard]] const CommandHost& host() const { return *host_; }
  [[nodiscard]] plugin::Instance& instance() { return *instance_; }

 private:
  std::unique_ptr<CommandHost> host_;
  std::unique_ptr<plugin::Instance> instance_;
};

}  // namespace yoke::cli
