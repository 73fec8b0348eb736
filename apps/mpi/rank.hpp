// One rank's runtime, and its passes over the shards of the input.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "framework/data/source.hpp"
#include "io/stream/joined_files.hpp"
#include "mpi/world.hpp"

namespace yoke::mpi {

struct Shard {
  std::uint64_t index = 0;
  View view;       ///< With null data.
  RunOptions run;  ///< They read it.
};

class Rank {
 public:
  /// `shard_size` is in elements, and 0 leaves it to yoke. It makes no call on the other ranks.
  Rank(World& world, const cli::CommonOptions& options, const cli::Source& source,
       std::uint64_t shard_size);

  [[nodiscard]] World& world() const { return world_; }
  [[nodiscard]] Runtime& runtime() { return runtime_; }
  [[nodiscard]] std::uint64_t shards() const;
  [[nodiscard]] std::uint64_t shard_size() const { return shard_size_; }
  /// All of the input as one shard.
  [[nodiscard]] Shard whole() { return {0, files_.view(), reading({0, files_.view().size})}; }

  /// Every rank must call it. Each shard goes to `work` on one of them.
  void pass(const std::string& label, const std::function<void(Shard)>& work);

 private:
  [[nodiscard]] RunOptions reading(Range elements);

  World& world_;
  RunOptions run_;
  Runtime runtime_;
  io::JoinedFiles files_;
  std::uint64_t shard_size_;
};

}  // namespace yoke::mpi
