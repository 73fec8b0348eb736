#include "study/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <vector>

#include "charts/scale.hpp"
#include "charts/table.hpp"

namespace yoke::study {
namespace {

constexpr double timeline_width = 1000;
constexpr double lanes_left = 130;
constexpr double row_height = 22;
constexpr std::string_view copy_colour = "#7f5fc4";

/// In milliseconds since the call.
struct Bar {
  double begin;
  double end;
  std::string_view colour;
};

struct TimelineRow {
  std::string label;
  std::vector<std::vector<Bar>> lanes;

  /// Many lanes share a band of fixed height.
  [[nodiscard]] double height() const {
    return std::clamp(8 * static_cast<double>(lanes.size()), row_height, 4 * row_height);
  }
};

double since_call(const TracedRun& run, Clock::time_point time) {
  return std::chrono::duration<double, std::milli>(time - run.begin).count();
}

/// Waits come after the work that they lie in, so that they are drawn over it.
std::vector<Bar> lane_bars(const TracedRun& run, std::vector<Activity> lane,
                           std::string_view work) {
  std::ranges::sort(lane, {}, [](const Activity& one) { return std::pair(one.kind, one.begin); });
  const std::array by_kind{work, colour::pink, colour::sky};
  std::vector<Bar> bars;
  bars.reserve(lane.size());
  for (const Activity& one : lane) {
    bars.push_back({since_call(run, one.begin), since_call(run, one.end),
                    by_kind.at(static_cast<std::size_t>(one.kind))});
  }
  return bars;
}

/// A wait for the GPU outlasts the last lease: the feeder has yet to collect the results, and then
/// the caller to wake. Either may have to queue for a core behind the workers.
void add_gpu_wind_down(const TracedRun& run, std::vector<Bar>& bars) {
  if (bars.empty()) return;
  const double ended = run.report.gpu_end_seconds * 1e3;
  bars.push_back({std::ranges::max(bars, {}, &Bar::end).end, ended, colour::slate});
  const auto sync =
      std::ranges::find(run.syncs, SyncPoint::after_gpu_sync, &TracedRun::Sync::point);
  // The caller began to wait for the GPU only at the previous sync point.
  const double waited_from = std::max(ended, since_call(run, std::prev(sync)->time));
  bars.push_back({waited_from, since_call(run, sync->time), colour::grey});
}

std::vector<TimelineRow> timeline_rows(const TracedRun& run) {
  const unsigned workers = run.report.cpu_workers;
  std::vector<TimelineRow> rows{
      {workers == 1 ? "CPU worker" : fmt::format("{} CPU workers", workers), {}}};
  for (unsigned index = 0; index < workers; ++index) {
    rows.front().lanes.push_back(lane_bars(run, run.cpu_lanes.at(index), colour::blue));
  }
  for (const auto& [direction, label] : {std::pair{Transfer::Direction::to_gpu, "to the GPU"},
                                         {Transfer::Direction::from_gpu, "from the GPU"}}) {
    std::vector<Bar> copies;
    for (const Transfer& one : run.transfers) {
      if (one.mapped || one.direction != direction) continue;
      copies.push_back({since_call(run, one.begin), since_call(run, one.end), copy_colour});
    }
    if (!copies.empty()) rows.push_back({label, {copies}});
  }
  for (std::size_t index = 0; index < run.gpu_lanes.size(); ++index) {
    std::vector<Bar> bars = lane_bars(run, run.gpu_lanes[index], colour::green);
    add_gpu_wind_down(run, bars);
    rows.push_back({fmt::format("{}GPU{}", run.emulated ? "emulated " : "",
                                run.gpu_lanes.size() == 1 ? "" : fmt::format(" {}", index)),
                    {bars}});
  }
  return rows;
}

/// The entries for the colours that the rows have.
std::vector<LegendEntry> timeline_legend(std::span<const std::vector<TimelineRow>> panels) {
  std::vector<LegendEntry> entries{{"CPU claims", colour::blue},
                                   {"flag waits", colour::pink},
                                   {"staging for the GPU", colour::sky},
                                   {"copies", copy_colour},
                                   {"GPU leases", colour::green},
                                   {"collecting the GPU's results", colour::slate},
                                   {"until the OS runs the caller again", colour::grey}};
  std::set<std::string_view> used;
  for (const std::vector<TimelineRow>& rows : panels) {
    for (const TimelineRow& row : rows) {
      for (const Bar& bar : std::views::join(row.lanes)) used.insert(bar.colour);
    }
  }
  std::erase_if(entries, [&](const LegendEntry& entry) { return !used.contains(entry.colour); });
  return entries;
}

/// A run has thousands of claims, so those with no visible gap between them are drawn as one.
void draw_lane(Svg& svg, const Scale& x, std::span<const Bar> bars, double top, double height) {
  constexpr double visible = 0.5;
  const double inset = std::min(height / 8, 3.0);
  for (auto next = bars.begin(); next != bars.end();) {
    const std::string_view fill = next->colour;
    // To join or to widen waits would show more waiting than there was.
    const bool is_wait = fill == colour::pink;
    Rectangle box{x(next->begin), top + inset, x(next->end), top + height - inset};
    for (++next; next != bars.end() && next->colour == fill &&
                 x(next->begin) < box.right + (is_wait ? 0 : visible);
         ++next) {
      box.right = std::max(box.right, x(next->end));
    }
    if (is_wait && box.right - box.left < visible) continue;
    box.right = std::max(box.right, box.left + visible);
    svg.rect(box, fill);
  }
  // Copies and leases are few, so each one's end is marked where there is room.
  for (std::size_t i = 1; i < bars.size(); ++i) {
    const double end = x(bars[i - 1].end);
    const bool is_marked = bars[i].colour == copy_colour || bars[i].colour == colour::green;
    if (is_marked && x(bars[i].end) > end + 4) svg.line({end, top}, {end, top + height}, {"white"});
  }
}

/// Each is a row under the lanes, from `y` down, with what it saw to the right of `area`.
void draw_dumps(Svg& svg, const Scale& x, std::span<const PlacedDump> dumps, Rectangle area,
                double y) {
  const double cpu_column = area.right + 66;
  const double gpu_column = cpu_column + 66;
  svg.text({cpu_column, y - 8}, "CPU seen", {11, "end", colour::muted});
  svg.text({gpu_column, y - 8}, "GPU seen", {11, "end", colour::muted});
  for (const PlacedDump& dump : dumps) {
    const std::string_view early = dump.complete ? colour::orange : colour::red;
    const std::string_view hue = dump.point == SyncPoint::after_both ? colour::slate : early;
    const Point at{x(dump.seconds * 1e3), y + row_height / 2};
    svg.text({area.left - 8, at.y}, name(dump.point), {.anchor = "end"});
    svg.line({area.left, at.y}, at, {hue, 3});
    svg.line({at.x, area.top}, at, {hue, 1.25, true});
    svg.dot(at, 4.5, hue);
    svg.text({cpu_column, at.y}, percent_text(dump.cpu_done), {.anchor = "end"});
    svg.text({gpu_column, at.y}, percent_text(dump.gpu_done), {.anchor = "end"});
    svg.dot({gpu_column + 20, at.y}, 4.5, hue);
    svg.text({gpu_column + 30, at.y}, dump.verdict());
    y += row_height;
  }
}

}  // namespace

std::string timeline_svg(std::string_view title, std::string_view subtitle,
                         std::span<const TimelinePanel> panels) {
  constexpr double gap = 10;
  std::vector<std::vector<TimelineRow>> rows;
  std::vector<double> lengths;
  double right = timeline_width - 2 * Svg::margin;
  for (const TimelinePanel& panel : panels) {
    rows.push_back(timeline_rows(panel.run));
    lengths.push_back(since_call(panel.run, panel.run.end));
    if (!panel.placements.empty()) right = 660;
  }
  const Scale x({"time since the call (ms)"}, lengths, lanes_left, right);
  Svg svg(timeline_width, title, subtitle);
  double y = svg.legend(timeline_legend(rows));
  for (std::size_t i = 0; i < panels.size(); ++i) {
    const std::span dumps = panels[i].placements;
    svg.text({Svg::margin, y + 15}, panels[i].title, {.size = 14, .bold = true});
    y += 30;
    Rectangle area{lanes_left, y, right, y + gap + static_cast<double>(dumps.size()) * row_height};
    for (const TimelineRow& row : rows[i]) area.bottom += row.height();
    x.draw_below(svg, area);
    for (const TimelineRow& row : rows[i]) {
      svg.text({lanes_left - 8, y + row.height() / 2}, row.label, {.anchor = "end"});
      const double height = row.height() / static_cast<double>(row.lanes.size());
      for (std::size_t lane = 0; lane < row.lanes.size(); ++lane) {
        draw_lane(svg, x, row.lanes[lane], y + static_cast<double>(lane) * height, height);
      }
      y += row.height();
    }
    if (!dumps.empty()) draw_dumps(svg, x, dumps, area, y + gap);
    y = area.bottom + Scale::room_below;
  }
  return svg.document(y);
}

}  // namespace yoke::study
