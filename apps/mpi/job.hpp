// hist and reduce, as results of shards that are joined on the root.
#pragma once

#include <memory>
#include <string>

#include "mpi/rank.hpp"

namespace yoke::mpi {

class Job {
 public:
  virtual ~Job() = default;

  /// The options that decide the result, as bytes. All ranks must have the same.
  [[nodiscard]] virtual std::string definition() const = 0;

  // Every rank must make these calls.

  /// Any pass that comes once, before the repetitions.
  virtual void prepare(Rank& /*rank*/) {}
  /// Adds to the rank's part of the result.
  virtual Report run(Runtime& runtime, const Shard& shard) = 0;
  /// Joins the ranks' parts on the root, and empties them for the next repetition.
  virtual void join(const World& world) = 0;

  // These are for the root, and speak of the latest join.

  virtual plugin::Result result() = 0;
  virtual std::string mismatch(const Shard& whole) = 0;
};

/// `command` is "hist" or "reduce". Throws InvalidArgument for a bad option.
std::unique_ptr<Job> make_job(const std::string& command, const plugin::Arguments& arguments,
                              const plugin::Layout& input, std::uint64_t task_size);

}  // namespace yoke::mpi
