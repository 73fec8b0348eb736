// A command's Host on one rank: the input is cut into shards, which the ranks share out.
#pragma once

#include <cstdint>

#include "mpi/world.hpp"
#include "sdk/data/host.hpp"

namespace yoke::mpi {

class ShardedHost final : public cli::CommandHost {
 public:
  /// The files must be streamed. It makes no call on the other ranks.
  ShardedHost(World& world, const plugin::Command& command, const plugin::Arguments& arguments,
              const cli::CommonOptions& options, Runtime& runtime);

  [[nodiscard]] bool shares_pieces() const override { return true; }
  /// Every rank must call it, unless the root is alone.
  void run_pass(const detail::Pass& pass) override;

  /// In elements.
  [[nodiscard]] std::uint64_t shard_size() const { return shard_size_; }
  /// For a step that only the root takes: a pass is then its own.
  void set_alone(bool alone) { alone_ = alone; }

 private:
  World& world_;
  RunOptions run_;
  std::uint64_t shard_size_;
  bool alone_ = false;
};

}  // namespace yoke::mpi
