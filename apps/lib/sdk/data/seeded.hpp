// Random data in which each element depends only on the seed and its index.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>

#include "yoke/runtime.hpp"

namespace yoke::cli {

struct Seeding {
  std::uint64_t seed = 0;
  /// See plugin::Input::rework.
  std::function<void(MutableView stretch, std::uint64_t first)> rework{};

  /// Makes the elements from index `first` on, on this thread.
  void fill_stretch(MutableView stretch, std::uint64_t first) const;
  /// Makes the elements from index 0 on, on the runtime's CPU workers.
  void fill(Runtime& runtime, MutableView data, const std::stop_token& stop) const;
};

}  // namespace yoke::cli
