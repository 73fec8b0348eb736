#include "chai/frames.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>

#include "chai/glibc_random.hpp"
#include "chai/number_file.hpp"
#include "yoke/algorithm.hpp"

namespace yoke::chai {
namespace {

constexpr std::int64_t longest_side = 32768;

void read_pixels(NumberFile& file, std::span<std::uint8_t> frame) {
  for (std::uint8_t& pixel : frame)
    pixel = static_cast<std::uint8_t>(file.whole("a pixel", 0, 255));
  file.end(fmt::format("the frame's {} pixels", frame.size()));
}

}  // namespace

Frames::Frames(Setting& setting) : setting_(setting) {
  const std::uint64_t count =
      setting.flags.whole("-w", {0, 1'000'000}) + setting.flags.whole("-r", {1, 1'000'000});
  if (setting.flags.has("-x"))
    setting.warnings.emplace_back("-x shows nothing; -o FILE.tif writes the frames");
  if (setting.has_input("0.txt")) {
    read(setting, count);
  } else {
    shape = {count, 354, 626};
    pixels = setting.allocate<std::uint8_t>(shape);
    draw();
  }
  if (setting.has_expected(usual_frames, "0.txt")) read_expected();
}

// Of several bad files, the first is named.
void Frames::in_parallel(const std::function<void(std::uint64_t)>& read_frame) const {
  std::mutex mutex;
  std::atomic<std::uint64_t> first_bad = shape[0];
  std::exception_ptr error;
  const auto attempt = [&](std::uint64_t frame) {
    try {
      if (frame < first_bad) read_frame(frame);
    } catch (const InvalidArgument&) {
      const std::scoped_lock lock(mutex);
      if (frame > first_bad) return;
      first_bad = frame;
      error = std::current_exception();
    }
  };
  for_each(setting_.runtime, Range{0, shape[0]}, attempt, {.task_size = 1},
           {.policy = Policy::cpu, .stop = setting_.stop});
  if (error) std::rethrow_exception(error);
}

void Frames::read(Setting& setting, std::uint64_t count) {
  const auto shape_in = [=](NumberFile& file) {
    return Extents{count, file.whole("the count of rows", 1, longest_side),
                   file.whole("the count of columns", 1, longest_side)};
  };
  const std::string prefix = setting.flags.text("-f");
  NumberFile first(prefix + "0.txt");
  shape = shape_in(first);
  const std::uint64_t size = shape[1] * shape[2];
  first.require_room_for(size);
  pixels = setting.allocate<std::uint8_t>(shape);
  read_pixels(first, pixels.first(size));
  in_parallel([&](std::uint64_t frame) {
    if (frame == 0) return;
    NumberFile file(fmt::format("{}{}.txt", prefix, frame));
    if (const Extents own = shape_in(file); own != shape) {
      file.refuse(fmt::format("the frame is {} by {}, and the first is {} by {}", own[1], own[2],
                              shape[1], shape[2]));
    }
    read_pixels(file, pixels.subspan(frame * size, size));
  });
}

// A disc and a row of bars move over a gradient, under noise.
void Frames::draw() {
  GlibcRandom random(1);
  auto pixel = pixels.begin();
  for (std::uint64_t frame = 0; frame < shape[0]; ++frame) {
    setting_.check_interrupt();
    for (std::uint64_t y = 0; y < shape[1]; ++y) {
      for (std::uint64_t x = 0; x < shape[2]; ++x) {
        const std::uint64_t dx = x - (100 + 4 * frame) % shape[2];
        const bool disc = dx * dx + (y - 140) * (y - 140) < 6400;
        const bool bar = y > 250 && (x + 2 * frame) / 40 % 2 == 0;
        *pixel++ = static_cast<std::uint8_t>((disc ? 220 : bar ? 10 : 60 + y / 4) + random() % 16);
      }
    }
  }
}

void Frames::read_expected() {
  const std::uint64_t size = shape[1] * shape[2];
  expected_.resize(pixels.size());
  in_parallel([&](std::uint64_t frame) {
    NumberFile file(fmt::format("{}{}.txt", setting_.flags.text("-c"), frame));
    read_pixels(file, std::span(expected_).subspan(frame * size, size));
  });
}

std::vector<std::uint8_t> Frames::serial_edges(std::uint64_t frame) const {
  const auto cols = static_cast<int>(shape[2]);
  const std::span in = pixels.subspan(frame * shape[1] * cols, shape[1] * cols);
  const auto inside = [&](auto step) {
    for (int y = 1; y + 1 < static_cast<int>(shape[1]); ++y) {
      for (int x = 1; x + 1 < cols; ++x) step(y * cols + x);
    }
  };
  std::vector<int> blur(in.size());
  inside([&](int i) {
    for (const int dy : {-1, 0, 1}) {
      for (const int dx : {-1, 0, 1}) blur[i] += in[i + dy * cols + dx] >> (2 + dy * dy + dx * dx);
    }
  });
  std::vector<int> magnitude(in.begin(), in.end());
  std::vector<int> to_neighbour(in.size());
  inside([&](int i) {
    const auto side = [&](int at, int along) {
      return blur[at - along] + 2 * blur[at] + blur[at + along];
    };
    const int gx = side(i + 1, cols) - side(i - 1, cols);
    const int gy = side(i + cols, 1) - side(i - cols, 1);
    magnitude[i] = std::min(255, static_cast<int>(std::sqrt(gx * gx + gy * gy)));
    const int s = (std::abs(gx) + std::abs(gy)) * (std::abs(gx) + std::abs(gy));
    const int diagonal = gx * gy > 0 ? cols - 1 : cols + 1;
    to_neighbour[i] = s <= 2 * gx * gx ? 1 : s < 2 * gy * gy ? cols : diagonal;
  });
  std::vector<std::uint8_t> edges(in.begin(), in.end());
  inside([&](int i) {
    const int rival = std::max(magnitude[i - to_neighbour[i]], magnitude[i + to_neighbour[i]]);
    edges[i] = magnitude[i] > rival && magnitude[i] >= 40 ? 255 : 0;
  });
  return edges;
}

std::string Frames::mismatch(std::span<const std::uint8_t> edges) const {
  const std::uint64_t size = shape[1] * shape[2];
  for (std::uint64_t frame = 0; frame < shape[0]; ++frame) {
    setting_.check_interrupt();
    const std::string found =
        plugin::difference(edges.subspan(frame * size, size), serial_edges(frame));
    if (!found.empty()) return fmt::format("in frame {}, {}", frame, found);
  }
  // Chai's rule. A frame that it would leave nothing of is compared whole.
  const bool has_margins = shape[1] > 36 && shape[2] > 36;
  std::uint64_t compared = 0;
  std::uint64_t wrong = 0;
  for (std::uint64_t i = 0; i < expected_.size(); ++i) {
    const std::uint64_t y = i % size / shape[2];
    const std::uint64_t x = i % shape[2];
    if (has_margins && (y < 4 || x < 4 || y + 32 >= shape[1] || x + 32 >= shape[2])) continue;
    ++compared;
    wrong += edges[i] != expected_[i] ? 1 : 0;
  }
  if (wrong == 0 || wrong * 1'000'000 < compared) return {};
  return fmt::format("{} of {} pixels differ from the files {}*.txt", wrong, compared,
                     setting_.flags.text("-c"));
}

}  // namespace yoke::chai
