// tqh: the CPU copies frames into a queue, and the GPU makes a histogram of each.
#include <algorithm>

#include "chai/benchmark.hpp"
#include "chai/glibc_random.hpp"
#include "chai/number_file.hpp"
#include "yoke/algorithm.hpp"
#include "yoke/pipeline.hpp"

namespace yoke::chai {

inline constexpr unsigned levels = 256;

/// The consumer of one queue. A worker or a block counts a frame's levels, and then bins those.
struct CountFrames {
  std::uint64_t pixels, bins;
  const Array<std::int32_t>& frames;  ///< A row for each task.
  std::span<std::uint32_t> counts;

  [[nodiscard]] Plan plan() const {
    return {.name = "tqh",
            .tasks = counts.size() / bins,
            .task_bytes = pixels * sizeof(std::int32_t),
            .repeatable = true,
            .uses = {read(frames), overwrite(counts).per_task(bins)}};
  }

  void cpu(const Claim& claim) const {
    for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end; ++task) {
      const std::int32_t* const frame = claim.data<const std::int32_t>(0) + task * pixels;
      // Neighbours are often equal, and would wait for each other in one table.
      std::array<std::array<std::uint32_t, levels>, 4> tables{};
      std::uint64_t i = 0;
      for (; i + tables.size() <= pixels; i += tables.size()) {
        for (unsigned k = 0; k < tables.size(); ++k) ++tables[k][frame[i + k]];
      }
      for (; i < pixels; ++i) ++tables[0][frame[i]];
      const std::span own(claim.data<std::uint32_t>(1) + task * bins, bins);
      std::ranges::fill(own, 0);
      for (std::uint64_t level = 0; level < levels; ++level) {
        for (const auto& table : tables) own[level * bins >> 8] += table[level];
      }
    }
  }

  Kernel gpu(GpuContext& gpu) const;
};

#ifdef __CUDACC__
struct CountFramesKernel {
  std::uint64_t pixels, bins;

  __device__ void operator()(Block& block) const {
    unsigned* const table = Block::shared<unsigned>();
    for (unsigned level = threadIdx.x; level < levels; level += blockDim.x) table[level] = 0;
    __syncthreads();
    const std::int32_t* const frame = block.data<const std::int32_t>(0) + block.task() * pixels;
    for (std::uint64_t i = threadIdx.x; i < pixels; i += blockDim.x) atomicAdd(&table[frame[i]], 1);
    __syncthreads();
    for (std::uint64_t bin = threadIdx.x; bin < bins; bin += blockDim.x) {
      unsigned count = 0;
      for (auto level = task_count(bin << 8, bins); level * bins >> 8 == bin; ++level)
        count += table[level];
      block.data<std::uint32_t>(1)[block.task() * bins + bin] = count;
    }
  }
};

Kernel CountFrames::gpu(GpuContext& /*gpu*/) const {
  return kernel(CountFramesKernel{pixels, bins},
                {.block_threads = 1024, .shared_bytes = levels * sizeof(unsigned)});
}
#endif

namespace {

struct Enqueue {
  YOKE_HD void operator()(std::uint64_t task, Range xs, Tile<const std::int32_t> frames,
                          Tile<std::int32_t> queue) const {
    for (std::uint64_t x = xs.begin; x < xs.end; ++x) queue(task, x) = frames(task, x);
  }
};

class FrameQueue final : public plugin::Instance {
 public:
  explicit FrameQueue(Setting& setting)
      : setting_(setting),
        tasks_(setting.flags.whole("-s", {0, 1U << 31})),
        batch_(setting.flags.whole("-q", {1, 1 << 24})),
        pixels_(setting.flags.whole("-m", {1, 32768}) * setting.flags.whole("-n", {1, 32768})),
        bins_(setting.flags.whole("-b", {1, 1 << 24})),
        pair_(load_pair(setting)),
        frames_(setting.allocate<std::int32_t>({tasks_, pixels_})),
        counts_(setting.allocate<std::uint32_t>({tasks_, bins_})),
        queue_(setting.runtime, {std::min(batch_, tasks_), pixels_}) {
    for (std::uint64_t task = 0; task < tasks_; ++task)
      std::ranges::copy(pair_.at(task % 2), &frames_[task * pixels_]);
  }

  WorkloadRef fresh() override {
    std::ranges::fill(counts_, 1);
    const auto produce = [this](const Batch& batch) {
      const Range tasks = batch.items();
      const std::span own = frames_.subspan(tasks.begin * pixels_, tasks.size() * pixels_);
      batch.run(loop(Grid{{0, tasks.size()}, {0, pixels_}},
                     uses(read(own, {tasks.size(), pixels_}), overwrite(batch.output(queue_))),
                     Enqueue{}));
    };
    const auto consume = [this](const Batch& batch) {
      const Range tasks = batch.items();
      const CountFrames count{pixels_, bins_, batch.input(queue_),
                              counts_.subspan(tasks.begin * bins_, tasks.size() * bins_)};
      batch.run(count);
    };
    return pipeline(
        tasks_, batch_,
        {{produce, setting_.as_in_chai(Side::cpu)}, {consume, setting_.as_in_chai(Side::gpu)}},
        "tqh");
  }

  plugin::Result result() override {
    return {.array = counts_, .shape = plugin::Shape{tasks_, bins_}};
  }

  std::string mismatch() override {
    std::vector expected(2, std::vector<std::uint32_t>(bins_));
    for (unsigned parity = 0; parity < 2; ++parity) {
      for (const std::int32_t pixel : pair_.at(parity)) ++expected[parity][pixel * bins_ >> 8];
    }
    for (std::uint64_t task = 0; task < tasks_; ++task) {
      const std::string found =
          plugin::difference(counts_.subspan(task * bins_, bins_), expected[task % 2]);
      if (!found.empty()) return "in task " + std::to_string(task) + ", " + found;
    }
    return {};
  }

 private:
  [[nodiscard]] std::array<std::vector<std::int32_t>, 2> load_pair(Setting& setting) const {
    if (!setting.has_input("0.float")) return {seed_frame(0), seed_frame(1)};
    return {read_frame(setting, 0), read_frame(setting, 1)};
  }

  [[nodiscard]] std::vector<std::int32_t> read_frame(Setting& setting, unsigned parity) const {
    const plugin::Arguments& flags = setting.flags;
    const std::string path = flags.text("-f") + std::to_string(parity) + ".float";
    NumberFile file(path);
    file.require_room_for(pixels_);
    std::vector<std::int32_t> frame(pixels_);
    for (std::int32_t& pixel : frame) {
      const double value = file.real("a pixel");
      if (value <= -1 || value >= levels) file.refuse("a pixel must be from 0 to 255");
      pixel = static_cast<std::int32_t>(value);
    }
    // As in Chai, a smaller frame is the start of the file.
    if (!flags.has("-m") && !flags.has("-n")) file.end("288 by 352 pixels; give -m and -n");
    if (file.has_more()) {
      setting.warnings.push_back(path + " has more than the " + std::to_string(pixels_) +
                                 " pixels of -m by -n, and the rest is left out");
    }
    return frame;
  }

  [[nodiscard]] std::vector<std::int32_t> seed_frame(unsigned parity) const {
    std::vector<std::int32_t> frame(pixels_);
    GlibcRandom random(1 + parity);
    for (std::int32_t& pixel : frame) pixel = static_cast<std::int32_t>(random() % levels);
    return frame;
  }

  const Setting& setting_;
  std::uint64_t tasks_, batch_, pixels_, bins_;
  std::array<std::vector<std::int32_t>, 2> pair_;
  std::span<std::int32_t> frames_;
  std::span<std::uint32_t> counts_;
  Pipe<std::int32_t> queue_;
};

}  // namespace

Benchmark tqh() {
  return {
      "tqh",
      "A task queue, of histograms",
      {"64", "320", "1", "1", "10"},
      Sharing::placed,
      {{"-f", "The frames are PREFIX0.float and PREFIX1.float", "PREFIX", "input/basket/basket"},
       {"-s", "Tasks", "N", "3200"},
       {"-q", "Tasks in a queue", "N", "320"},
       {"-m", "Rows", "N", "288"},
       {"-n", "Columns", "N", "352"},
       {"-b", "Bins", "N", "256"}},
      make<FrameQueue>};
}

}  // namespace yoke::chai
