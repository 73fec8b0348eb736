#include "study/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "charts/plot.hpp"
#include "charts/table.hpp"

namespace yoke::study {
namespace {

constexpr double timeline_width = 1000;
constexpr double lanes_left = 130;
constexpr double lanes_right = 660;
constexpr double panel_heading = 30;
constexpr double lane_row = 22;
constexpr double section_gap = 10;

// Places in the palette.
constexpr std::size_t cpu_hue = 0;
constexpr std::size_t gpu_hue = 1;
constexpr std::size_t wrong_hue = 2;
constexpr std::size_t wait_hue = 3;
constexpr std::size_t lucky_hue = 4;
constexpr std::size_t staging_hue = 5;
constexpr std::size_t right_hue = 6;

std::size_t hue_of(const Placement& placement) {
  if (placement.point == SyncPoint::after_both) return right_hue;
  return placement.complete ? lucky_hue : wrong_hue;
}

/// Many workers share a band of fixed height.
double cpu_band(const TracedRun& run) {
  return std::clamp(8 * static_cast<double>(run.cpu_lanes.size()), lane_row, 4 * lane_row);
}

double plot_height(const Scenario& scenario) {
  const auto rows = static_cast<double>(scenario.run.gpu_lanes.size() + scenario.placements.size());
  return cpu_band(scenario.run) + rows * lane_row + 2 * section_gap;
}

class Panel {
 public:
  Panel(Svg& svg, const Scale& scale, const Scenario& scenario, double top)
      : svg_(svg), scale_(scale), scenario_(scenario), top_(top + panel_heading), y_(top_) {}

  /// Returns the top of the next panel.
  double draw() {
    const Box area{lanes_left, top_, lanes_right, top_ + plot_height(scenario_)};
    svg_.text({Svg::margin, top_ - panel_heading / 2}, scenario_.title(),
              {.size = 14, .bold = true});
    scale_.draw_below(svg_, area);
    draw_workers();
    draw_gpus();
    draw_placements();
    return area.bottom + Scale::room_below;
  }

 private:
  [[nodiscard]] double x(Clock::time_point time) const {
    return scale_(std::chrono::duration<double, std::milli>(time - scenario_.run.begin).count());
  }

  void label(std::string_view text, double height) {
    svg_.text({lanes_left - 8, y_ + height / 2}, text, {.anchor = Anchor::end});
  }

  /// A run has thousands of claims, so those with no visible gap between them are drawn as one.
  void draw_lane(const std::vector<Activity>& lane, Activity::Kind kind, std::size_t hue,
                 double height) {
    constexpr double visible = 0.5;
    const double inset = std::min(height / 8, 3.0);
    std::vector<Box> boxes;
    for (const Activity& one : lane) {
      if (one.kind != kind) continue;
      boxes.push_back({x(one.begin), y_ + inset, x(one.end), y_ + height - inset});
    }
    std::ranges::sort(boxes, {}, &Box::left);
    for (auto next = boxes.begin(); next != boxes.end();) {
      Box joined = *next;
      // Joining waits would show the gaps between them as waiting too.
      const double gap = kind == Activity::Kind::wait ? 0 : visible;
      for (++next; next != boxes.end() && next->left < joined.right + gap; ++next) {
        joined.right = std::max(joined.right, next->right);
      }
      if (joined.right - joined.left < visible && kind == Activity::Kind::wait) continue;
      joined.right = std::max(joined.right, joined.left + visible);
      svg_.rect(joined, colour::series(hue));
    }
  }

  void draw_workers() {
    const auto& lanes = scenario_.run.cpu_lanes;
    const double band = cpu_band(scenario_.run);
    label(lanes.size() == 1 ? "CPU worker" : fmt::format("{} CPU workers", lanes.size()), band);
    for (const auto& lane : lanes) {
      const double height = band / static_cast<double>(lanes.size());
      draw_lane(lane, Activity::Kind::work, cpu_hue, height);
      draw_lane(lane, Activity::Kind::wait, wait_hue, height);
      draw_lane(lane, Activity::Kind::staging, staging_hue, height);
      y_ += height;
    }
    y_ += section_gap / 2;
  }

  void draw_gpus() {
    const auto& lanes = scenario_.run.gpu_lanes;
    for (std::size_t index = 0; index < lanes.size(); ++index) {
      label(fmt::format("{}GPU{}", scenario_.run.emulated ? "emulated " : "",
                        lanes.size() == 1 ? "" : fmt::format(" {}", index)),
            lane_row);
      draw_lane(lanes[index], Activity::Kind::work, gpu_hue, lane_row);
      y_ += lane_row;
    }
    y_ += section_gap;
  }

  void draw_placements() {
    constexpr double cpu_column = lanes_right + 66;
    constexpr double gpu_column = cpu_column + 66;
    constexpr double verdict_column = gpu_column + 16;
    const Font heading{11, Anchor::end, colour::muted};
    svg_.text({cpu_column, y_ - 8}, "CPU seen", heading);
    svg_.text({gpu_column, y_ - 8}, "GPU seen", heading);
    for (const Placement& placement : scenario_.placements) {
      const std::string_view hue = colour::series(hue_of(placement));
      const Point dump{scale_(placement.seconds * 1e3), y_ + lane_row / 2};
      label(name(placement.point), lane_row);
      svg_.line({lanes_left, dump.y}, dump, {hue, 3});
      svg_.line({dump.x, top_}, dump, {hue, 1.25, true});
      svg_.dot(dump, 4.5, hue);
      svg_.text({cpu_column, dump.y}, percent_text(placement.cpu_done), {.anchor = Anchor::end});
      svg_.text({gpu_column, dump.y}, percent_text(placement.gpu_done), {.anchor = Anchor::end});
      svg_.dot({verdict_column + 4, dump.y}, 4.5, hue);
      svg_.text({verdict_column + 14, dump.y}, placement.verdict());
      y_ += lane_row;
    }
  }

  Svg& svg_;
  const Scale& scale_;
  const Scenario& scenario_;
  double top_;
  double y_;
};

bool has_activity(std::span<const Scenario> scenarios, Activity::Kind kind) {
  return std::ranges::any_of(scenarios, [&](const Scenario& scenario) {
    return std::ranges::any_of(scenario.run.cpu_lanes, [&](const auto& lane) {
      return std::ranges::count(lane, kind, &Activity::kind) != 0;
    });
  });
}

Legend timeline_legend(std::span<const Scenario> scenarios) {
  std::vector<LegendEntry> entries{{"CPU claims", colour::series(cpu_hue)},
                                   {"GPU leases", colour::series(gpu_hue)}};
  if (has_activity(scenarios, Activity::Kind::wait)) {
    entries.push_back({"flag waits", colour::series(wait_hue)});
  }
  if (has_activity(scenarios, Activity::Kind::staging)) {
    entries.push_back({"staging for the GPU", colour::series(staging_hue)});
  }
  return {std::move(entries), timeline_width};
}

}  // namespace

std::string timeline_svg(std::string_view title, std::string_view subtitle,
                         std::span<const Scenario> scenarios) {
  const Legend legend = timeline_legend(scenarios);
  double top = Svg::heading_height + legend.height();
  double height = top;
  std::vector<double> lengths;
  for (const Scenario& scenario : scenarios) {
    height += panel_heading + plot_height(scenario) + Scale::room_below;
    lengths.push_back(scenario.placements.back().seconds * 1e3);
  }
  Svg svg(timeline_width, height, title, subtitle);
  legend.draw(svg, {Svg::margin, Svg::heading_height});
  const Scale scale({"time since the call (ms)"}, lengths, lanes_left, lanes_right);
  for (const Scenario& scenario : scenarios) top = Panel(svg, scale, scenario, top).draw();
  return svg.document();
}

}  // namespace yoke::study
