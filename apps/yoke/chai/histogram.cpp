// hsti and hsto: histograms, which are yoke's own.
#include "yoke/histogram.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "chai/benchmark.hpp"
#include "io/formats/input_file.hpp"
#include "sdk/data/seeded.hpp"

namespace yoke::chai {
namespace {

/// Chai keeps a pixel's 12 bits in 32.
using WidePixel = std::uint32_t;
constexpr unsigned pixel_bits = 12;
constexpr WidePixel brightest = (1U << pixel_bits) - 1;

// Chai's bin is (pixel * bins) >> 12, so its edge i lies at exactly i * 4096 / bins. A pixel is
// either on such an edge or at least 1 / bins >= 2^-24 away from it. Edges computed in double are
// off by under 2^-39, so with all of them lowered by 2^-26, every pixel falls on Chai's side.
constexpr Interval chai_range{-0x1p-26, 4096 - 0x1p-26};
static_assert(max_bins <= std::uint64_t{1} << 24);

io::InputFile open_image(const std::string& path) {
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
  if (file.layout().size() == 0) throw InvalidArgument(path + ": the file holds no pixels");
  return file;
}

void read_pixels(const io::InputFile& file, std::span<WidePixel> pixels) {
  const io::HostArray image = file.read();
  if (image.layout().dtype == DType::u8) {
    std::ranges::copy(image.view().as<std::uint8_t>().first(pixels.size()), pixels.begin());
  } else {
    std::ranges::transform(image.view().as<std::uint16_t>().first(pixels.size()), pixels.begin(),
                           [](WidePixel pixel) { return std::min(pixel, brightest); });
  }
}

void keep_pixel_bits(MutableView stretch, std::uint64_t /*first*/) {
  for (WidePixel& pixel : stretch.as<WidePixel>()) pixel &= brightest;
}

class ImageHistogram final : public plugin::Instance {
 public:
  ImageHistogram(Setting& setting, Split split)
      : options_{
            .bins = setting.flags.whole("-b", {1, max_bins}), .range = chai_range, .split = split} {
    const plugin::Arguments& flags = setting.flags;
    std::uint64_t size = flags.whole("-n");
    if (!setting.has_input()) {
      pixels_ = setting.allocate<WidePixel>(size);
      cli::Seeding{.rework = keep_pixel_bits}.fill(setting.runtime, pixels_, setting.stop);
      return;
    }
    const io::InputFile file = open_image(flags.text("-f"));
    const std::uint64_t held = file.layout().size();
    if (flags.has("-f") && !flags.has("-n")) size = held;
    if (size > held) {
      throw InvalidArgument(
          fmt::format("-n asks for {} pixels, and {} has only {}", size, flags.text("-f"), held));
    }
    pixels_ = setting.allocate<WidePixel>(size);
    read_pixels(file, pixels_);
  }

  WorkloadRef fresh() override {
    workload_ = std::make_unique<Histogram>(pixels_, options_);
    return *workload_;
  }

  plugin::Result result() override {
    result_ = workload_->result();
    for (std::uint64_t i = 0; i <= options_.bins; ++i) {
      result_.edges[i] = static_cast<double>(i << pixel_bits) / static_cast<double>(options_.bins);
    }
    return {.array = result_.counts, .edges = result_.edges};
  }

  std::string mismatch() override {
    std::vector<std::uint64_t> expected(options_.bins);
    for (const WidePixel pixel : pixels_) ++expected[(pixel * options_.bins) >> pixel_bits];
    const HistogramResult result = workload_->result();
    return plugin::difference(result.counts, expected);
  }

 private:
  HistogramOptions options_;
  std::span<WidePixel> pixels_;
  std::unique_ptr<Histogram> workload_;
  HistogramResult result_;
};

Benchmark image_histogram(const char* name, const char* summary, const char* share, Split split) {
  return {name,
          summary,
          {"256", "16", "4", "5", "50", share},
          split == Split::output ? Sharing::bins : Sharing::tasks,
          {{"-n", "Pixels; with -f, all of the file's unless given", "N", "1572864"},
           {"-b", "Bins", "N", "256"},
           {"-f", "The image", "FILE", "./input/image_VanHateren.iml"}},
          [=](Setting& setting) { return std::make_unique<ImageHistogram>(setting, split); }};
}

}  // namespace

Benchmark hsti() {
  return image_histogram("hsti", "A histogram, with the pixels shared", "0.2", Split::input);
}
Benchmark hsto() {
  return image_histogram("hsto", "A histogram, with the bins shared", "0.25", Split::output);
}

}  // namespace yoke::chai
