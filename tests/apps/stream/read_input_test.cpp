// RunOptions::read_input, on which streaming rests.
#include <gmock/gmock.h>

#include <atomic>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "support/rig.hpp"
#include "yoke/histogram.hpp"
#include "yoke/reduce.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;

struct Streamed {
  Streamed() { std::iota(values.begin(), values.end(), -1000.25F); }

  [[nodiscard]] View view() const { return {nullptr, values.size(), DType::f32}; }
  RunOptions reading(RunOptions run = {}) {
    run.read_input = [this](std::uint64_t offset, std::span<std::byte> to) {
      ASSERT_LE(offset + to.size(), values.size() * sizeof(float));
      std::memcpy(to.data(), &values[offset / sizeof(float)], to.size());
      bytes_read += to.size();
    };
    return run;
  }

  std::vector<float> values = std::vector<float>(1'000'003);
  std::atomic<std::uint64_t> bytes_read{0};
};

class ReadInput : public OnDevice {};

TEST_P(ReadInput, ReadsEachByteOnceAndGivesTheResultOfMemory) {
  Streamed data;
  const HistogramResult counts = reference::histogram(data.values);
  for (const Policy policy : {Policy::cpu, Policy::gpu, Policy::static_split, Policy::dynamic}) {
    for (const Launch launch : {Launch::resident, Launch::per_lease}) {
      const RunOptions run = data.reading({.policy = policy, .launch = launch});
      data.bytes_read = 0;
      const ReduceRun sum = reduce(runtime, data.view(), {}, run);
      EXPECT_EQ(sum.value.text(), reference::reduce(data.values).text());
      EXPECT_EQ(sum.report.tasks.gpu == 0, policy == Policy::cpu);
      EXPECT_EQ(data.bytes_read, data.view().bytes().size);
      EXPECT_TRUE(counts == histogram(runtime, data.view(), {.task_size = 1001}, run));
    }
  }
}

TEST_P(ReadInput, WhatTheReaderThrowsFailsOnlyThatRun) {
  Streamed data;
  for (const Policy policy : {Policy::cpu, Policy::gpu, Policy::dynamic}) {
    const RunOptions run{.policy = policy, .read_input = [](std::uint64_t offset, auto /*to*/) {
                           if (offset > 1'000'000) throw std::out_of_range("the disk is gone");
                         }};
    EXPECT_EQ(thrown_by<std::out_of_range>([&] { reduce(runtime, data.view(), {}, run); }),
              "the disk is gone");
    EXPECT_EQ(reduce(runtime, data.view(), {}, data.reading({.policy = policy})).value.text(),
              reference::reduce(data.values).text());
  }
}

YOKE_ON_EACH_DEVICE(ReadInput);

TEST(StreamedRun, ReadsTheTasksOfAFailedGpuAgain) {
  Streamed data;
  const auto fail_to_receive = [](std::string_view step) {
    if (step == "receive") throw GpuError("it fell off the bus");
  };
  Runtime runtime(options_for({{.on_step = fail_to_receive}}));
  const ReduceRun sum = reduce(runtime, data.view(), {}, data.reading({.policy = Policy::dynamic}));
  EXPECT_EQ(sum.value.text(), reference::reduce(data.values).text());
  EXPECT_GT(data.bytes_read, data.view().bytes().size);
}

TEST(StreamedRun, IsRefusedWhereItCannotWork) {
  Streamed data;
  Runtime runtime(options_for(Rig::none));
  EXPECT_THAT(thrown_by<InvalidArgument>([&] { reduce(runtime, data.view()); }),
              HasSubstr("read_input"));
  EXPECT_THAT(thrown_by<InvalidArgument>([&] { reduce(runtime, data.values, {}, data.reading()); }),
              HasSubstr("read_input"));
  Histogram by_bins(data.view(), {.range = Interval{0, 1}, .split = Split::output});
  EXPECT_THAT(runtime.supports(by_bins, data.reading()).obstacle, HasSubstr("in memory"));
}

}  // namespace
}  // namespace yoke::test
