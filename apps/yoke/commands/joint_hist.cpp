#include "commands/joint_hist.hpp"

#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

#include "commands/bars.hpp"
#include "commands/hist_check.hpp"
#include "commands/hist_options.hpp"
#include "commands/plot.hpp"

namespace yoke::cli {
namespace {

/// The totals of one axis, added up over the others.
template <class T>
std::vector<T> margin_of(const std::vector<T>& totals, std::uint64_t bins, std::uint64_t run) {
  std::vector<T> margin(totals.empty() ? 0 : bins);
  for (std::uint64_t at = 0; at < totals.size(); ++at) margin[at / run % bins] += totals[at];
  return margin;
}

class JointHist final : public plugin::Instance {
 public:
  explicit JointHist(plugin::Host& host) : host_(host) {
    const plugin::Arguments& arguments = host.arguments();
    for (const std::string option : {"--percentiles", "--add-to"}) {
      if (arguments.has(option)) throw InvalidArgument(option + " does not apply to --with");
    }
    if (!splits_input(arguments)) throw InvalidArgument("--split output does not apply to --with");
    const View nothing{nullptr, 0, host.layout(0).dtype};
    std::vector layouts{Layout{nothing.dtype}};
    for (const View array : host.paired(nothing)) layouts.push_back({array.dtype});
    names_ = {"the input"};
    for (const plugin::Arguments& once : arguments.each("--with"))
      names_.push_back(once.text("--with"));
    for (std::size_t axis = 0; axis < layouts.size(); ++axis) {
      axes_.push_back({{},
                       histogram_options(host, arguments_of_axis(arguments, axis, layouts.size()),
                                         layouts[axis])});
      axes_.back().options.selection = {};
    }
    const Selection chosen = host.selection(nothing);
    if (!chosen.more_weights.empty()) shape_.push_back(chosen.more_weights.size() + 1);
    if (arguments.has("--per")) shape_.push_back(chosen.groups.count);
    if (arguments.has("--plot") && shape_.size() + axes_.size() != 2) {
      throw InvalidArgument(
          "--plot draws two axes, so it takes one --with, no --per and no second --weights");
    }

    const View input = host.read(0);
    selection_ = host.selection(input);
    axes_ = axes_over(input);
    for (auto& [samples, options] : axes_) {
      if (options.range || options.has_edges()) continue;
      options.extent =
          detail::selected_extent(host.runtime(), samples, selection_, host.run_options());
    }
  }

  WorkloadRef fresh() override {
    throw Unsupported("--with cannot be used with a study, a check or --dump-at");
  }

  plugin::Call call() override {
    return [this](const RunOptions& run) {
      joint_ = histogramdd(host_.runtime(), axes_, selection_, run);
      return joint_.report;
    };
  }

  plugin::Result result() override {
    const View counts = joint_.sums.empty() ? View(joint_.counts) : View(joint_.sums);
    layout_ = {counts.dtype, shape_};
    for (const std::vector<double>& edges : joint_.edges) layout_.shape.push_back(edges.size() - 1);
    plugin::Result result{.text = text(),
                          .fields = {{"counts", counts, counts.size / layout_.shape.back()},
                                     {"shape", View(layout_.shape)}},
                          .array = counts,
                          .shape = layout_.shape};
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      result.fields.push_back({fmt::format("edges_{}", axis), View(joint_.edges[axis])});
      if (!joint_.exact_edges[axis].empty()) result.fields.back().value = joint_.exact_edges[axis];
    }
    result.fields.push_back({"outside", joint_.outside});
    if (host_.arguments().has("--plot")) {
      result.charts["--plot"] = plot(joint_, names_, axes_.front().options.log,
                                     Layout{host_.layout(0).dtype, host_.layout(0).shape}.text());
    }
    return result;
  }

  std::string mismatch() override {
    const View input = host_.original(0);
    return joint_mismatch(axes_over(input), host_.selection(input), joint_);
  }

 private:
  /// The axes, with samples that lie where `input` does.
  std::vector<HistogramAxis> axes_over(View input) {
    std::vector<HistogramAxis> axes = axes_;
    auto axis = axes.begin();
    axis->samples = input;
    for (const View array : host_.paired(input)) (++axis)->samples = array;
    return axes;
  }

  [[nodiscard]] std::string text() const {
    std::string text = layout_.text() + "; -o or --json gives each bin\n";
    std::uint64_t run = 1;
    for (const std::vector<double>& edges : joint_.edges) run *= edges.size() - 1;
    // Sums of different weights would mean nothing once they were added together.
    for (std::size_t axis = 0; axis < axes_.size() && selection_.more_weights.empty(); ++axis) {
      const std::uint64_t bins = joint_.edges[axis].size() - 1;
      run /= bins;
      text += fmt::format("axis {}, added up over the others\n", axis);
      text += bar_chart({.counts = margin_of(joint_.counts, bins, run),
                         .edges = joint_.edges[axis],
                         .sums = margin_of(joint_.sums, bins, run),
                         .exact_edges = joint_.exact_edges[axis]},
                        "");
    }
    return joint_.outside == 0 ? text : text + fmt::format("in no bin: {}\n", joint_.outside);
  }

  plugin::Host& host_;
  std::vector<std::string> names_;
  std::vector<HistogramAxis> axes_;
  Selection selection_;
  plugin::Shape shape_;  ///< The axes of the result that come before those of the bins.
  JointHistogramRun joint_;
  Layout layout_;
};

}  // namespace

std::unique_ptr<plugin::Instance> joint_hist(plugin::Host& host) {
  return std::make_unique<JointHist>(host);
}

}  // namespace yoke::cli
