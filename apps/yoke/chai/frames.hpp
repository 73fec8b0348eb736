// The input of cedd and cedt, and their checks.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "chai/benchmark.hpp"

namespace yoke::chai {

inline constexpr const char* usual_frames = "input/peppa/";

class Frames {
 public:
  /// -w plus -r of them, from the files of -f or else seeded.
  explicit Frames(Setting& setting);

  /// How `edges` differ from the plain reference, or from the files of -c; empty if they do not.
  [[nodiscard]] std::string mismatch(std::span<const std::uint8_t> edges) const;

  Extents shape;  ///< Frames, rows and columns.
  std::span<std::uint8_t> pixels;

 private:
  void in_parallel(const std::function<void(std::uint64_t)>& read_frame) const;
  void read(Setting& setting, std::uint64_t count);
  void draw();
  void read_expected();
  [[nodiscard]] std::vector<std::uint8_t> serial_edges(std::uint64_t frame) const;

  const Setting& setting_;
  std::vector<std::uint8_t> expected_;
};

}  // namespace yoke::chai
