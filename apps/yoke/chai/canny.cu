// cedd and cedt: Canny's edges. cedd shares whole frames, and cedt is a pipeline.
#include <algorithm>
#include <cmath>

#include "chai/frames.hpp"
#include "yoke/algorithm.hpp"
#include "yoke/pipeline.hpp"

namespace yoke::chai {

using Pixel = std::uint8_t;
/// The magnitude, plus 256 times the direction.
using Gradient = std::uint16_t;

/// The three passes over a frame, each for some pixels of one row.
struct Canny {
  int rows, cols;

  template <class Out, class Border, class Inside>
  YOKE_HD void pass(int y, Range xs, Out* out, Border border, Inside inside) const {
    const int first = y * cols + static_cast<int>(xs.begin);
    const int end = first + static_cast<int>(xs.size());
    const bool outer = y == 0 || y == rows - 1;
    const int from = outer ? end : std::max(first, y * cols + 1);
    const int to = std::max(from, std::min(end, y * cols + cols - 1));
    for (int i = first; i < from; ++i) out[i] = border(i);
    for (int i = from; i < to; ++i) out[i] = static_cast<Out>(inside(i));
    for (int i = to; i < end; ++i) out[i] = border(i);
  }

  YOKE_HD void blur(int y, Range xs, const Pixel* in, Pixel* out) const {
    const auto row = [=](int i, int by) {
      return (in[i - 1] >> (by + 1)) + (in[i] >> by) + (in[i + 1] >> (by + 1));
    };
    pass(
        y, xs, out, [](int) { return Pixel{0}; },
        [=, w = cols](int i) { return row(i - w, 3) + row(i, 2) + row(i + w, 3); });
  }

  YOKE_HD void sobel(int y, Range xs, const Pixel* in, const Pixel* blurred, Gradient* out) const {
    const auto side = [=](int i, int along) {
      return blurred[i - along] + 2 * blurred[i] + blurred[i + along];
    };
    pass(
        y, xs, out, [=](int i) { return in[i]; },
        [=, w = cols](int i) {
          // Floats hold all of these exactly.
          const auto gx = static_cast<float>(side(i + 1, w) - side(i - 1, w));
          const auto gy = static_cast<float>(side(i + w, 1) - side(i - w, 1));
          const float s = (fabsf(gx) + fabsf(gy)) * (fabsf(gx) + fabsf(gy));
          const int diagonal = gx * gy > 0 ? 2 : 3;
          const int steep = s < 2 * gy * gy ? 1 : diagonal;
          const auto length = static_cast<int>(sqrtf(gx * gx + gy * gy));
          return std::min(length, 255) + 256 * (s <= 2 * gx * gx ? 0 : steep);
        });
  }

  YOKE_HD void thin(int y, Range xs, const Gradient* in, Pixel* out) const {
    const auto magnitude = [=](int i) { return static_cast<Pixel>(in[i]); };
    pass(y, xs, out, magnitude, [=, w = cols](int i) {
      const auto rival = [=](int direction, int step) {
        const Pixel larger = std::max(magnitude(i - step), magnitude(i + step));
        return larger * static_cast<int>(in[i] >> 8 == direction);  // So that it is vectorized.
      };
      const int most = rival(0, 1) | rival(1, w) | rival(2, w - 1) | rival(3, w + 1);
      return magnitude(i) > std::max(most, 39) ? 255 : 0;
    });
  }
};

/// cedd. A worker or a block takes a frame through all the passes.
struct WholeFrames {
  Canny canny;
  std::uint64_t frames, pixels;
  const Pixel* input;
  Pixel* edges;

  struct State {
    std::vector<Pixel> blurred;
    std::vector<Gradient> gradients;
  };

  [[nodiscard]] Plan plan() const {
    return {.name = "cedd",
            .tasks = frames,
            .task_bytes = 2 * pixels,
            .repeatable = true,
            .max_claim = 1,
            .uses = {read(std::span(input, frames * pixels)).per_task(pixels),
                     overwrite(std::span(edges, frames * pixels)).per_task(pixels)}};
  }
  [[nodiscard]] State make_state(Side /*side*/) const {
    return {std::vector<Pixel>(pixels), std::vector<Gradient>(pixels)};
  }
  static void merge(State& /*state*/) {}

  void cpu(const Claim& claim, State& own) const {
    const Range xs{0, static_cast<std::uint64_t>(canny.cols)};
    for (std::uint64_t frame = claim.tasks().begin; frame < claim.tasks().end; ++frame) {
      const Pixel* const in = claim.data<const Pixel>(0) + frame * pixels;
      Pixel* const out = claim.data<Pixel>(1) + frame * pixels;
      for (int y = 0; y < canny.rows; ++y) canny.blur(y, xs, in, own.blurred.data());
      for (int y = 0; y < canny.rows; ++y)
        canny.sobel(y, xs, in, own.blurred.data(), own.gradients.data());
      for (int y = 0; y < canny.rows; ++y) canny.thin(y, xs, own.gradients.data(), out);
    }
  }

  Kernel gpu(GpuContext& gpu) const;
};

#ifdef __CUDACC__
struct WholeFramesKernel {
  Canny canny;
  Pixel* blurred;
  Gradient* gradients;

  __device__ void operator()(Block& block) const {
    const unsigned cols = canny.cols;
    const unsigned pixels = canny.rows * cols;
    const std::uint64_t at = block.task() * pixels;
    const auto each = [&](auto step) {
      for (unsigned i = threadIdx.x; i < pixels; i += blockDim.x)
        step(static_cast<int>(i / cols), Range{i % cols, i % cols + 1});
      __syncthreads();
    };
    const Pixel* const in = block.data<const Pixel>(0) + at;
    each([&](int y, Range x) { canny.blur(y, x, in, blurred + at); });
    each([&](int y, Range x) { canny.sobel(y, x, in, blurred + at, gradients + at); });
    each([&](int y, Range x) { canny.thin(y, x, gradients + at, block.data<Pixel>(1) + at); });
  }
};

Kernel WholeFrames::gpu(GpuContext& gpu) const {
  return kernel(WholeFramesKernel{canny, gpu.allocate<Pixel>(frames * pixels).data(),
                                  gpu.allocate<Gradient>(frames * pixels).data()},
                {.block_threads = 1024});
}
#endif

namespace {

/// cedt's loops, which are over a batch's frames, rows and columns.
struct CannyLoop : Canny {
  YOKE_HD void operator()(std::uint64_t z, std::uint64_t y, Range xs, Tile<const Pixel> in,
                          Tile<Pixel> out) const {
    blur(static_cast<int>(y), xs, &in(z, 0, 0), &out(z, 0, 0));
  }
  YOKE_HD void operator()(std::uint64_t z, std::uint64_t y, Range xs, Tile<const Pixel> in,
                          Tile<const Pixel> blurred, Tile<Gradient> out) const {
    sobel(static_cast<int>(y), xs, &in(z, 0, 0), &blurred(z, 0, 0), &out(z, 0, 0));
  }
  YOKE_HD void operator()(std::uint64_t z, std::uint64_t y, Range xs, Tile<const Gradient> in,
                          Tile<Pixel> out) const {
    thin(static_cast<int>(y), xs, &in(z, 0, 0), &out(z, 0, 0));
  }
};

class Edges final : public plugin::Instance {
  static constexpr std::uint64_t batch_frames = 16;

 public:
  Edges(Setting& setting, bool pipelined)
      : setting_(setting),
        pipelined_(pipelined),
        frames_(setting),
        edges_(setting.allocate<Pixel>(frames_.shape)),
        whole_{{static_cast<int>(frames_.shape[1]), static_cast<int>(frames_.shape[2])},
               frames_.shape[0],
               frames_.shape[1] * frames_.shape[2],
               frames_.pixels.data(),
               edges_.data()},
        blurred_(setting.runtime, shape_of(pipelined ? batch_frames : 0)),
        gradients_(setting.runtime, shape_of(pipelined ? batch_frames : 0)) {}

  WorkloadRef fresh() override {
    std::ranges::fill(edges_, 1);
    if (!pipelined_) return whole_;
    const auto gradients = [this](const Batch& batch) {
      const auto in = read(of(batch, frames_.pixels), shape_of(batch.items().size()));
      run(batch, uses(in, overwrite(batch.output(blurred_))));
      run(batch, uses(in, read(batch.input(blurred_)), overwrite(batch.output(gradients_))));
    };
    const auto edges = [this](const Batch& batch) {
      run(batch, uses(read(batch.input(gradients_)),
                      overwrite(of(batch, edges_), shape_of(batch.items().size()))));
    };
    return pipeline(
        whole_.frames, batch_frames,
        {{gradients, setting_.as_in_chai(Side::gpu)}, {edges, setting_.as_in_chai(Side::cpu)}},
        "cedt");
  }

  plugin::Result result() override {
    return {.array = edges_,
            .shape = plugin::Shape{frames_.shape[0], frames_.shape[1], frames_.shape[2]}};
  }
  std::string mismatch() override { return frames_.mismatch(edges_); }

 private:
  [[nodiscard]] Extents shape_of(std::uint64_t frames) const {
    return {frames, frames_.shape[1], frames_.shape[2]};
  }
  [[nodiscard]] std::span<Pixel> of(const Batch& batch, std::span<Pixel> all) const {
    return all.subspan(batch.items().begin * whole_.pixels, batch.items().size() * whole_.pixels);
  }
  template <class Uses>
  void run(const Batch& batch, const Uses& arrays) const {
    const Grid grid{{0, batch.items().size()}, {0, frames_.shape[1]}, {0, frames_.shape[2]}};
    batch.run(loop(grid, arrays, CannyLoop{whole_.canny}, {.task_size = 1}));
  }

  const Setting& setting_;
  bool pipelined_;
  Frames frames_;
  std::span<Pixel> edges_;
  WholeFrames whole_;
  Pipe<Pixel> blurred_;
  Pipe<Gradient> gradients_;
};

Benchmark canny(const char* name, const char* summary, bool pipelined) {
  return {.name = name,
          .summary = summary,
          .defaults = {"16", "", "4", "10", "100", pipelined ? "" : "0.2"},
          .sharing = pipelined ? Sharing::placed : Sharing::whole_tasks,
          .flags = {{"-f", "Frame k is the file PREFIXk.txt", "PREFIX", usual_frames},
                    {"-c", "The same for the expected edges", "PREFIX", "output/peppa/"},
                    {"-x", "Chai's display, which yoke lacks; use -o"},
                    {"-w"},
                    {"-r"}},
          .make = [=](Setting& setting) { return std::make_unique<Edges>(setting, pipelined); },
          .square_blocks = true,
          .frames = true};
}

}  // namespace

Benchmark cedd() { return canny("cedd", "Canny's edges, with the frames shared", false); }
Benchmark cedt() { return canny("cedt", "Canny's edges, as a pipeline", true); }

}  // namespace yoke::chai
