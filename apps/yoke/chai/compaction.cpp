// sc: stream compaction, which is yoke's own compact.
#include <algorithm>

#include "chai/benchmark.hpp"
#include "chai/glibc_random.hpp"
#include "yoke/compact.hpp"

namespace yoke::chai {
namespace {

class StreamCompaction final : public plugin::Instance {
 public:
  explicit StreamCompaction(Setting& setting) {
    const plugin::Arguments& flags = setting.flags;
    const std::uint64_t size = flags.whole("-n", {0, (1U << 31) - 2});
    std::uint64_t wanted = size * flags.whole("-c", {0, 100}) / 100;
    options_.task_size = std::min<std::uint64_t>(32 * flags.whole("-i", {0, 1024}), 8192);
    values_ = setting.allocate<std::int32_t>(size);
    input_.resize(size);
    GlibcRandom random(1);
    for (std::uint64_t i = 0; i < size; ++i) {
      if (random() % (size - i) >= wanted) continue;
      input_[i] = static_cast<std::int32_t>(i + 2);
      --wanted;
    }
  }

  WorkloadRef fresh() override {
    std::ranges::copy(input_, values_.begin());
    workload_ = std::make_unique<Compaction>(values_, options_);
    return *workload_;
  }

  plugin::Result result() override { return {.array = values_.first(workload_->kept())}; }

  std::string mismatch() override {
    std::vector<std::int32_t> expected = input_;
    std::erase(expected, 0);
    return plugin::difference(values_.first(workload_->kept()), expected);
  }

 private:
  CompactOptions options_;
  std::vector<std::int32_t> input_;
  std::span<std::int32_t> values_;
  std::unique_ptr<Compaction> workload_;
};

}  // namespace

Benchmark sc() {
  return {"sc",
          "Stream compaction",
          {"256", "8", "4", "5", "50", "0.1"},
          Sharing::whole_tasks,
          {{"-n", "Values", "N", "1048576"},
           {"-c", "How many in a hundred are kept", "N", "50"},
           {"-i"}},
          make<StreamCompaction>};
}

}  // namespace yoke::chai
