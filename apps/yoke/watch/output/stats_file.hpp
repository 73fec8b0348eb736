// `yoke watch --stats`.
#pragma once

#include <string>

#include "io/write/output_file.hpp"
#include "watch/analysis/ledger.hpp"
#include "watch/output/places.hpp"
#include "watch/output/spool.hpp"

namespace yoke::watch {

/// It holds the program's dumps. If there are none it has one for each work item, and if there are
/// none of those either, one for the whole program.
class StatsFile {
 public:
  /// Throws InvalidArgument if the path cannot be written.
  explicit StatsFile(const std::string& path);
  StatsFile(const StatsFile&) = delete;
  StatsFile& operator=(const StatsFile&) = delete;

  std::vector<Listener*> listeners() { return {&at_dumps_, &at_work_ends_}; }

  /// Where the GPU could not be seen, its figures are written as unknown.
  void write(const Places& places, bool blind);

 private:
  io::OutputFile file_;
  Spool<Totals> dumps_;
  Spool<Totals> work_ends_;
  Ledger at_dumps_;
  Ledger at_work_ends_;
};

}  // namespace yoke::watch
