// Whether the runs of a pipeline's batch should keep to one side. Pure logic: every time is passed
// in.
//
// Each run chooses for itself, and cannot see what that costs the next one, which must fetch its
// output. So whole batches are timed too: with the runs left free, and with each side favoured.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "schedule/trials.hpp"
#include "yoke/report.hpp"

namespace yoke::detail {

class BatchModel {
 public:
  /// The side to favour in the next batch of that kind, if any.
  std::optional<Side> advise(std::uint64_t kind);
  void learn(std::uint64_t kind, std::optional<Side> favoured, double seconds);

 private:
  static constexpr std::array<std::optional<Side>, 3> ways{std::nullopt, Side::gpu, Side::cpu};

  struct Record {
    std::uint64_t batches = 0;
    std::array<Trials, ways.size()> trials;
  };

  std::mutex mutex_;
  std::map<std::uint64_t, Record> records_;
};

}  // namespace yoke::detail
