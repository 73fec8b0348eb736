#include "commands/hist.hpp"

#include <chrono>
#include <memory>
#include <optional>

#include "commands/bars.hpp"
#include "commands/commands.hpp"
#include "framework/data/reference.hpp"
#include "framework/run/outcome.hpp"

namespace yoke::cli {
namespace {

class HistInstance final : public plugin::Instance {
 public:
  explicit HistInstance(plugin::Host& host)
      : host_(host),
        options_(histogram_options(host.arguments(), host.layout(0).dtype, host.task_size())),
        samples_(host.read(0)) {
    if (!Histogram::needs_extent(samples_.dtype, options_)) return;
    const auto start = std::chrono::steady_clock::now();
    extent_ = extent(host.runtime(), samples_, host.run_options());
    extent_seconds_ =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  WorkloadRef fresh() override {
    HistogramOptions options = options_;
    options.extent = extent_;
    workload_ = std::make_unique<Histogram>(samples_, options);
    return *workload_;
  }

  plugin::Result result() override {
    result_ = workload_->result();
    return histogram_result(result_, extent_seconds_);
  }

  std::string mismatch() override {
    // The reference finds the extent for itself, so that pass is checked too.
    if (!expected_) {
      const RunOptions& run = host_.run_options();
      expected_ = run.read_input ? stream::reference_histogram(samples_, options_, run)
                                 : reference::histogram(host_.original(0), options_);
    }
    return histogram_mismatch(workload_->result(), *expected_);
  }

 private:
  plugin::Host& host_;
  HistogramOptions options_;
  View samples_;
  std::optional<Interval> extent_;
  std::optional<double> extent_seconds_;
  std::unique_ptr<Histogram> workload_;
  HistogramResult result_;
  std::optional<HistogramResult> expected_;
};

bool splits_input(const plugin::Arguments& arguments) {
  return arguments.text("--split") == "input";
}

}  // namespace

HistogramOptions histogram_options(const plugin::Arguments& arguments, DType dtype,
                                   std::uint64_t task_size) {
  HistogramOptions options{.bins = arguments.text("--bins") == "each"
                                       ? each_integer
                                       : arguments.whole("--bins", {1, max_bins}),
                           .split = splits_input(arguments) ? Split::input : Split::output,
                           .task_size = task_size};
  if (arguments.has("--range")) {
    options.range = {arguments.real("--range", 0), arguments.real("--range", 1)};
  }
  // A histogram of no samples refuses bad options before the real ones are read.
  HistogramOptions trial = options;
  if (!trial.range) trial.extent = {0, 1};
  static_cast<void>(Histogram({nullptr, 0, dtype}, trial));
  return options;
}

plugin::Result histogram_result(const HistogramResult& histogram,
                                std::optional<double> extent_seconds) {
  plugin::Result result{.text = bar_chart(histogram),
                        .fields = {{"counts", View(histogram.counts)},
                                   {"edges", View(histogram.edges)},
                                   {"below", histogram.below},
                                   {"above", histogram.above},
                                   {"nan", histogram.nan}},
                        .array = histogram.counts,
                        .edges = histogram.edges};
  if (extent_seconds) {
    result.text += "a first pass found the range in " + duration_text(*extent_seconds) +
                   "; --range saves it\n";
    result.fields.push_back({"extent_seconds", *extent_seconds});
  }
  return result;
}

std::string histogram_mismatch(const HistogramResult& got, const HistogramResult& expected) {
  if (got == expected) return {};
  if (got.edges != expected.edges) {
    return "in the edges, " + plugin::difference(got.edges, expected.edges);
  }
  if (got.counts != expected.counts) {
    return "in the counts, " + plugin::difference(got.counts, expected.counts);
  }
  return "the counts of samples in no bin differ";
}

plugin::Command hist_command() {
  return {.name = "hist",
          .summary = "One histogram of all samples",
          .options =
              {{"--bins", "How many bins, or `each` for one to an integer", "N|each", "256"},
               {"--range", "The outer edges (default the least and greatest sample)", "LO HI"},
               {"--split", "Share out the samples or the bins", "", "input", {"input", "output"}}},
          .inputs = {{.pooled = true,
                      .dtype = DType::u8,
                      .shape = {std::uint64_t{1} << 26},
                      .streamable = splits_input}},
          .prepare = [](plugin::Host& host) { return std::make_unique<HistInstance>(host); }};
}

}  // namespace yoke::cli
