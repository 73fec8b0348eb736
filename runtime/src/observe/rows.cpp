#include "observe/rows.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/seconds.hpp"
#include "yoke/error.hpp"

namespace yoke {

double StatsDump::at(std::string_view name) const {
  const auto row = std::ranges::find(rows, name, &StatRow::name);
  if (row == rows.end()) throw InvalidArgument("the dump has no stat named " + std::string(name));
  return row->value;
}

namespace detail {

std::vector<StatRow> clock_rows(Clock::duration since_reset, Clock::duration since_start) {
  using Ticks = std::chrono::duration<double, std::pico>;
  const double seconds = in_seconds(since_reset);
  return {
      {{"simSeconds", "Length of the region: wall time since the last reset", "Second"}, seconds},
      {{"simTicks", "Wall time since the last reset", "Tick"}, Ticks(since_reset).count()},
      {{"finalTick", "Wall time since the stats were made, never reset", "Tick"},
       Ticks(since_start).count()},
      {{"simFreq", "Ticks in a second of wall time", "(Tick/Second)"}, std::pico::den},
      {{"hostSeconds", "Wall time since the last reset", "Second"}, seconds}};
}

void DumpBuilder::row(std::string_view prefix, std::string_view name, std::string_view description,
                      std::string_view unit, double value) {
  if (purpose_ == Purpose::reset) return;
  if (used_ == rows_.size()) rows_.emplace_back();
  StatRow& made = rows_[used_++];
  made.name.assign(prefix).append(name);
  made.share = made.running_share = std::nullopt;
  made.description = description;
  made.unit = unit;
  made.value = value;
}

void DumpBuilder::part(const StatInfo& info, const std::string& label, double value) {
  if (purpose_ != Purpose::reset) row(info.name, "::" + label, info.description, info.unit, value);
}

double DumpBuilder::shares(const StatInfo& info, std::span<const std::string> labels,
                           std::span<const double> values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  double running = 0;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    part(info, labels[i], values[i]);
    running += values[i];
    if (total == 0 || purpose_ == Purpose::reset) continue;
    rows_[used_ - 1].share = values[i] / total;
    rows_[used_ - 1].running_share = running / total;
  }
  return total;
}

void DumpBuilder::by_side(const StatInfo& info, std::uint64_t cpu, std::uint64_t gpu) {
  const std::array<std::string, 2> labels{"cpu", "gpu"};
  const std::array values{static_cast<double>(cpu), static_cast<double>(gpu)};
  part(info, "total", shares(info, labels, values));
}

void DumpBuilder::rotate(std::size_t first, std::size_t middle) {
  const auto at = [this](std::size_t index) {
    return rows_.begin() + static_cast<std::ptrdiff_t>(index);
  };
  std::rotate(at(first), at(middle), at(used_));
}

}  // namespace detail
}  // namespace yoke
