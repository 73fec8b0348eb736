#include <chrono>
#include <memory>
#include <optional>

#include "cli/commands/bars.hpp"
#include "cli/commands/commands.hpp"
#include "cli/outcome.hpp"
#include "yoke/histogram.hpp"

namespace yoke::cli {
namespace {

HistogramOptions histogram_options(const plugin::Host& host) {
  const plugin::Arguments& arguments = host.arguments();
  HistogramOptions options{
      .bins = arguments.text("--bins") == "each" ? each_integer
                                                 : arguments.whole("--bins", 1, max_bins),
      .split = arguments.text("--split") == "output" ? Split::output : Split::input,
      .task_size = host.task_size()};
  if (arguments.has("--range")) {
    options.range = {arguments.real("--range", 0), arguments.real("--range", 1)};
  }
  // A histogram of no samples refuses bad options before the real ones are read.
  HistogramOptions trial = options;
  if (!trial.range) trial.extent = {0, 1};
  static_cast<void>(Histogram({nullptr, 0, host.layout(0).dtype}, trial));
  return options;
}

class HistInstance final : public plugin::Instance {
 public:
  explicit HistInstance(plugin::Host& host)
      : host_(host), options_(histogram_options(host)), samples_(host.read(0)) {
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
    plugin::Result result{.text = bar_chart(result_),
                          .fields = {{"counts", View(result_.counts)},
                                     {"edges", View(result_.edges)},
                                     {"below", result_.below},
                                     {"above", result_.above},
                                     {"nan", result_.nan}},
                          .array = result_.counts,
                          .shape = {result_.counts.size()},
                          .edges = result_.edges};
    if (extent_) {
      result.text += "a first pass found the range in " + duration_text(extent_seconds_) +
                     "; --range saves it\n";
      result.fields.push_back({"extent_seconds", extent_seconds_});
    }
    return result;
  }

  std::string mismatch() override {
    // The reference finds the extent for itself, so that pass is checked too.
    if (!expected_) expected_ = reference::histogram(host_.original(0), options_);
    const HistogramResult got = workload_->result();
    if (got == *expected_) return {};
    if (got.edges != expected_->edges) {
      return "in the edges, " + plugin::difference(got.edges, expected_->edges);
    }
    if (got.counts != expected_->counts) {
      return "in the counts, " + plugin::difference(got.counts, expected_->counts);
    }
    return "the counts of samples in no bin differ";
  }

 private:
  plugin::Host& host_;
  HistogramOptions options_;
  View samples_;
  std::optional<Interval> extent_;
  double extent_seconds_ = 0;
  std::unique_ptr<Histogram> workload_;
  HistogramResult result_;
  std::optional<HistogramResult> expected_;
};

}  // namespace

plugin::Command hist_command() {
  return {.name = "hist",
          .summary = "One histogram of all samples",
          .options =
              {{"--bins", "How many bins, or `each` for one to an integer", "N|each", "256"},
               {"--range", "The outer edges (default the least and greatest sample)", "LO HI"},
               {"--split", "Share out the samples or the bins", "", "input", {"input", "output"}}},
          .inputs = {{.pooled = true, .dtype = DType::u8, .shape = {std::uint64_t{1} << 26}}},
          .prepare = [](plugin::Host& host) { return std::make_unique<HistInstance>(host); }};
}

}  // namespace yoke::cli
