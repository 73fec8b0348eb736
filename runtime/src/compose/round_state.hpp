// The items and the combined values of rounds(), on the host and on one GPU.
//
// The host always has them as they were at the end of some round. The GPU may run ahead of that,
// and all that it has done since can be dropped. tests/models/rounds.pml checks the steps.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "run/composite.hpp"
#include "yoke/rounds.hpp"

namespace yoke::detail {

class RoundState {
 public:
  RoundState(std::size_t item_bytes, std::span<const LoopUse> uses);

  /// For each run. The rest may then throw GpuError, wherever it reaches the GPU.
  void begin(CompositeRun& run, std::span<const std::byte> first);

  /// Of the next round to run.
  [[nodiscard]] std::uint64_t items() const { return ahead_ ? ahead_->items : host_items(); }
  [[nodiscard]] Side side() const { return ahead_ ? Side::gpu : Side::cpu; }
  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] unsigned gpu() const { return gpu_; }

  /// With no places, and no origins but those of the values.
  [[nodiscard]] RoundPart part_for(Side side) const;
  void take(const OwnQueue& pushed);

  /// Before the GPU takes part. If the CPU will too, it keeps what that is about to change.
  void send_to(Gpu& gpu, bool shared);
  /// After such a round. False if the GPU's queue was full; it will be larger the next time.
  bool end_gpu_round();
  /// Joins what the GPU has done to the host's.
  void fetch();
  /// Drops it instead, along with the CPU's part of a shared round.
  void undo();
  void end_cpu_round();

 private:
  struct Values : CombineTarget {
    std::size_t use = 0;
    std::unique_ptr<DeviceMemory> on_gpu{};
    std::vector<std::byte> spare{};

    [[nodiscard]] std::span<std::byte> host() const;
  };
  struct Ahead {
    std::uint64_t round = 0;
    std::uint64_t items = 0;
    std::uint64_t pushes = 0;
  };

  [[nodiscard]] std::uint64_t host_items() const { return items_.size() / item_bytes_; }
  void reserve(Gpu& gpu);
  void upload(const DeviceMemory& to, std::span<const std::byte> from);
  void download(std::span<std::byte> to, const DeviceMemory& from);

  std::size_t item_bytes_;
  std::vector<Values> values_;
  CompositeRun* run_ = nullptr;
  std::uint64_t round_ = 0;
  std::vector<std::byte> items_;
  std::vector<std::byte> next_;

  std::optional<Ahead> ahead_;
  bool shared_ = false;
  std::weak_ptr<Engine> engine_;
  unsigned gpu_ = 0;
  std::uint64_t capacity_ = 0;
  std::uint64_t wanted_capacity_ = 4096;
  std::array<std::unique_ptr<DeviceMemory>, 2> queues_;  ///< This round's, and the next's.
  std::unique_ptr<DeviceMemory> pushes_;
};

}  // namespace yoke::detail
