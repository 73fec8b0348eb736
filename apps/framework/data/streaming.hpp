// Reads a command's files while it runs, where they are too large to load first.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "framework/data/progress.hpp"
#include "framework/data/source.hpp"
#include "io/stream/joined_files.hpp"

namespace yoke::cli {

class Streaming final : public Observer {
 public:
  /// Null if the input is to be loaded. Otherwise `options.run` is made to read through the result.
  static std::unique_ptr<Streaming> if_wanted(const plugin::Command& command,
                                              const plugin::Arguments& arguments,
                                              const std::vector<Source>& sources,
                                              CommonOptions& options);

  explicit Streaming(const Source& source) : files_(source.files) {}

  void on_begin(const Region& region) override;
  void on_activity(const Activity& activity) override;
  void on_end(const Report& report) override;

 private:
  io::JoinedFiles files_;
  std::optional<stream::ProgressBar> bar_;
};

}  // namespace yoke::cli
