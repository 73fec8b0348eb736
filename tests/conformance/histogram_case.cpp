#include <gtest/gtest.h>

#include <cmath>

#include "conformance/case.hpp"
#include "yoke/histogram.hpp"

namespace yoke::test {
namespace {

HistogramOptions draw_bins(const CaseSpec& spec, Split split) {
  Random& random = spec.random;
  HistogramOptions options{.bins = random.pick(std::array{1U, 2U, 7U, 256U, 364U, 4096U}),
                           .split = split,
                           .task_size = spec.task_size};
  // More than shared memory holds. Each is a task when split by output, so keep those few.
  if (split == Split::input && random.one_in(12)) options.bins = 70'000;
  if (split == Split::output) options.bins = random.between(1, 24);

  const double reach =
      is_float(spec.dtype) ? 1024 : std::ldexp(1, static_cast<int>(8 * size_of(spec.dtype) - 1));
  const double middle = is_signed(spec.dtype) ? 0 : reach;
  if (random.one_in(3)) {
    options.range = {middle - reach, middle + reach};
  } else if (!random.one_in(3) || Histogram::needs_extent(spec.dtype, options)) {
    options.range = {middle - reach * (0.1 + random.real()),
                     middle + reach * (0.1 + random.real())};
  }
  return options;
}

Values draw_samples(const CaseSpec& spec) {
  Random& random = spec.random;
  Values samples = random_values(random, spec.dtype, spec.size);
  dispatch(spec.dtype, [&](auto zero) {
    using T = decltype(zero);
    const std::span<T> all = samples.view().as<T>();
    for (std::size_t i = 1; i < all.size(); ++i) {
      if (i / 700 % 4 == 1) all[i] = all[i - 1];  // Long runs of one value take other paths.
    }
    if constexpr (std::is_floating_point_v<T>) {
      for (const T odd : {NAN, INFINITY, -INFINITY}) {
        if (all.size() > 1) all[random.next() % all.size()] = odd;
      }
    }
  });
  return samples;
}

class HistogramCase final : public Case {
 public:
  HistogramCase(const CaseSpec& spec, Split split)
      : options_(draw_bins(spec, split)),
        samples_(draw_samples(spec)),
        placed_(spec.place(samples_.view())),
        histogram_(placed_.view(), options_) {}

  WorkloadRef workload() override { return histogram_; }

  void check() override {
    EXPECT_TRUE(histogram_.result() == reference::histogram(samples_.view(), options_))
        << options_.bins << " bins";
    EXPECT_TRUE(placed_.read_back() == samples_) << "the samples changed";
  }

 private:
  HistogramOptions options_;
  Values samples_;
  Placed placed_;
  Histogram histogram_;
};

}  // namespace

std::unique_ptr<Case> hist_by_input_case(const CaseSpec& spec) {
  return std::make_unique<HistogramCase>(spec, Split::input);
}

std::unique_ptr<Case> hist_by_output_case(const CaseSpec& spec) {
  return std::make_unique<HistogramCase>(spec, Split::output);
}

}  // namespace yoke::test
