// Shares out each GPU's memory among a runtime's Arrays.
#pragma once

#include <spdlog/fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/gpu_room.hpp"
#include "base/process.hpp"
#include "device/gpu.hpp"
#include "transfer/array_state.hpp"
#include "transfer/operand.hpp"
#include "transfer/residents.hpp"

namespace yoke::detail {

/// The Arrays keep it alive, so it holds nothing of the runtime but its logger.
class ArrayCache {
 public:
  ArrayCache(std::optional<std::uint64_t> budget, std::shared_ptr<spdlog::logger> logger);

  [[nodiscard]] spdlog::logger& log() const { return *logger_; }
  [[nodiscard]] bool inherited() const { return origin_.inherited(); }

  /// Gives the operands' Arrays windows on `gpu` for as long a start of `tasks` as there is room
  /// for, and returns that. Other Arrays give way, as Residents says. The caller's
  /// run must be using the operands; `alone` says that it has no other GPU.
  Range reserve(Gpu& gpu, std::span<const Operand> operands, Range tasks, bool alone,
                const TransferSink& sink);

  /// Past `enough`, it may say less than there is.
  GpuRoom room(Gpu& gpu, std::uint64_t enough);
  /// Evicts it from every GPU, unless a run is using it.
  void release(ArrayState& array, const TransferSink& sink);
  /// Evicts one Array that no run is using. False if there is none.
  bool make_room(unsigned gpu, const TransferSink& sink);
  /// For the destructor of an Array that was `wanted`, which may run inside any call here.
  void forget(const ArrayState& array);

 private:
  class Reservation;

  Residents& residents(unsigned gpu);

  Origin origin_;
  std::uint64_t budget_;
  std::shared_ptr<spdlog::logger> logger_;
  std::mutex mutex_;  ///< Taken before any Array's.
  std::map<unsigned, Residents> residents_;
  std::mutex destroyed_mutex_;
  std::vector<const ArrayState*> destroyed_;  ///< The Residents have yet to forget them.
};

}  // namespace yoke::detail
