// The items and the combined values of rounds(), as the accesses of the next round's loop.
//
// The caller's values and the host's items are always as they were at the end of some round. The
// GPU works on copies, which are Arrays like any other. It may run ahead of the host, and all that
// it has done since can be dropped. tests/models/rounds.pml checks the steps.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "run/engine.hpp"
#include "yoke/rounds.hpp"

namespace yoke::detail {

class RoundState {
 public:
  /// The places of the queue and of its count among a round's uses, after that of the items.
  static constexpr std::size_t queue_use = 1, own_uses = 3;

  /// Throws InvalidArgument for uses that could not be undone.
  RoundState(std::size_t item_bytes, std::vector<Access> uses);

  void begin(std::span<const std::byte> first);

  // Of the next round to run.
  [[nodiscard]] std::uint64_t items() const { return ahead_ ? ahead_->items : host_items(); }
  [[nodiscard]] RoundNumbers numbers() const {
    return ahead_ ? ahead_->numbers : RoundNumbers{round_};
  }
  [[nodiscard]] Side side() const { return ahead_ ? Side::gpu : Side::cpu; }
  [[nodiscard]] std::vector<Access> accesses() const;
  /// What a change of sides moves.
  [[nodiscard]] std::uint64_t bytes() const;
  /// The caller's read_all accesses.
  [[nodiscard]] const std::vector<Access>& inputs() const { return inputs_; }

  void take(const OwnQueue& pushed);
  void end_cpu_round();

  /// Before the GPU takes part. If the CPU will too, it keeps what that is about to change.
  void copy_for_gpu(Engine& engine, bool shared);
  /// After such a round. False if the GPU's queue was full; it will be larger the next time.
  bool end_gpu_round();
  /// Joins what the GPU has done to the host's. If it throws, the host's are unchanged.
  void join(Engine& engine, const TransferSink& sink);
  /// Drops it instead, along with the CPU's part of a shared round.
  void undo();

 private:
  using GpuArray = std::shared_ptr<ArrayState>;

  struct Values {
    std::size_t use;
    MutableView host;
    GpuArray on_gpu{};
    std::vector<std::byte> before{};  ///< As a shared round began.
  };
  struct Ahead {
    RoundNumbers numbers;
    std::uint64_t items = 0;
  };

  [[nodiscard]] std::uint64_t host_items() const { return items_.size() / item_bytes_; }

  std::size_t item_bytes_;
  std::vector<Access> uses_;
  std::vector<Access> inputs_;
  std::vector<Values> values_;
  std::uint64_t round_ = 0;
  std::vector<std::byte> items_;
  std::vector<std::byte> next_;

  std::optional<Ahead> ahead_;
  bool shared_ = false;
  std::uint64_t capacity_ = 4096;
  std::array<GpuArray, 2> queues_;  ///< This round's, and the next's.
  GpuArray pushes_;
};

}  // namespace yoke::detail
