#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "chai/chai.hpp"
#include "framework/data/seeded.hpp"
#include "framework/data/storage.hpp"
#include "framework/options/logging.hpp"
#include "io/formats/input_file.hpp"

namespace yoke::cli {
namespace {

constexpr unsigned pixel_bits = 12;
constexpr std::uint16_t brightest = (1U << pixel_bits) - 1;

// Chai's bin is (pixel * bins) >> 12, so its edge i lies at exactly i * 4096 / bins. A pixel is
// either on such an edge or at least 1 / bins >= 2^-24 away from it. Edges computed in double are
// off by under 2^-39, so with all of them lowered by 2^-26, every pixel falls on Chai's side.
constexpr Interval chai_range{-0x1p-26, 4096 - 0x1p-26};
static_assert(max_bins <= std::uint64_t{1} << 24);

/// Nothing where the user named no file and the usual one is absent.
std::optional<io::InputFile> open_image(const plugin::Arguments& flags) {
  const std::string& path = flags.text("-f");
  if (!flags.has("-f") && access(path.c_str(), F_OK) != 0) return std::nullopt;
  io::ReadOptions read;
  // Chai reads as many pixels as -n says, so its files may be of any length.
  if (path.ends_with(".iml")) {
    read = {.format = io::Format::raw, .dtype = DType::u16, .endian = std::endian::big};
  }
  io::InputFile file(path, read);
  const DType dtype = file.layout().dtype;
  if (dtype != DType::u8 && dtype != DType::u16) {
    throw InvalidArgument(fmt::format("{}: pixels must be u8 or u16, not {}", path, name(dtype)));
  }
  return file;
}

void read_pixels(const io::InputFile& file, std::span<std::uint16_t> pixels) {
  const io::HostArray image = file.read();
  if (image.layout().dtype == DType::u8) {
    std::ranges::copy(image.view().as<std::uint8_t>().first(pixels.size()), pixels.begin());
  } else {
    std::ranges::transform(image.view().as<std::uint16_t>().first(pixels.size()), pixels.begin(),
                           [](std::uint16_t pixel) { return std::min(pixel, brightest); });
  }
}

void keep_pixel_bits(MutableView stretch, std::uint64_t /*first*/) {
  for (std::uint16_t& pixel : stretch.as<std::uint16_t>()) pixel &= brightest;
}

class ChaiHistogram final : public ChaiBenchmark {
 public:
  ChaiHistogram(const plugin::Arguments& flags, Split split)
      : options_{.bins = flags.whole("-b", {1, max_bins}), .range = chai_range, .split = split},
        size_(flags.whole("-n")),
        path_(flags.text("-f")),
        file_(open_image(flags)) {
    if (!file_) return;
    const std::uint64_t held = file_->layout().size();
    if (flags.has("-f") && !flags.has("-n")) size_ = held;
    if (size_ > held) {
      throw InvalidArgument(
          fmt::format("-n asks for {} pixels, and {} has only {}", size_, path_, held));
    }
  }

  void allocate(Runtime& runtime, Memory memory) override {
    pixels_ = storage_.emplace(runtime, memory, DType::u16, size_).view();
  }

  void initialize(Runtime& runtime, const std::stop_token& stop) override {
    if (file_) {
      read_pixels(*file_, pixels_.as<std::uint16_t>());
    } else {
      warn(*runtime.logger(), path_ + " is absent, so the pixels are seeded data");
      Seeding{.rework = keep_pixel_bits}.fill(runtime, pixels_, stop);
    }
  }

  WorkloadRef fresh(Runtime& /*runtime*/, const std::stop_token& /*stop*/) override {
    workload_ = std::make_unique<Histogram>(pixels_, options_);
    return *workload_;
  }

  std::string mismatch() override {
    std::vector<std::uint64_t> expected(options_.bins);
    for (const std::uint16_t pixel : pixels_.as<std::uint16_t>()) {
      ++expected[(pixel * options_.bins) >> pixel_bits];
    }
    const HistogramResult result = workload_->result();
    return plugin::difference(result.counts, expected);
  }

  void write(io::ResultFile& file) override {
    HistogramResult result = workload_->result();
    for (std::uint64_t i = 0; i <= options_.bins; ++i) {
      result.edges[i] = static_cast<double>(i << pixel_bits) / static_cast<double>(options_.bins);
    }
    file.write_histogram({DType::u64, {result.counts.size()}}, result.counts, result.edges);
  }

 private:
  HistogramOptions options_;
  std::uint64_t size_;
  std::string path_;
  std::optional<io::InputFile> file_;
  std::optional<Storage> storage_;
  MutableView pixels_;
  std::unique_ptr<Histogram> workload_;
};

}  // namespace

std::unique_ptr<ChaiBenchmark> chai_histogram(const plugin::Arguments& flags, Split split) {
  return std::make_unique<ChaiHistogram>(flags, split);
}

}  // namespace yoke::cli
