// A built-in command or a plugin's, with its data loaded, ready to run any number of times.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framework/data/source.hpp"
#include "framework/options/common_options.hpp"
#include "yoke/plugin.hpp"

namespace yoke::cli {

class CommandHost;

/// Whether the user asked for work on a GPU, and did not just leave it to yoke.
bool asks_for_gpu(const RunOptions& run);

class Prepared {
 public:
  /// With no `options.memory`, the data is pinned where the policy asks for a GPU share, and
  /// pageable otherwise. The runtime must outlive this.
  Prepared(const plugin::Command& command, const plugin::Arguments& arguments,
           const CommonOptions& options, Runtime& runtime);
  /// The same with its sources open already. They are streamed if `options.run` has a read_input.
  Prepared(const plugin::Command& command, const plugin::Arguments& arguments,
           const CommonOptions& options, Runtime& runtime, std::vector<Source> sources);
  Prepared(Prepared&& other) noexcept;
  Prepared& operator=(Prepared&& other) = delete;
  ~Prepared();

  /// Restores the input, and gives the workload for one run. It lasts until the next call.
  WorkloadRef fresh();
  /// These two speak of the latest run.
  plugin::Result result();
  /// Throws an Error that says where the result differs from the reference, if it does.
  void verify();

  /// For each input, words such as "photo.png (512x512 u8)".
  [[nodiscard]] std::vector<std::string> inputs() const;
  [[nodiscard]] Memory memory() const;

 private:
  std::unique_ptr<CommandHost> host_;
  std::unique_ptr<plugin::Instance> instance_;
};

}  // namespace yoke::cli
