#include "study/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "charts/draw.hpp"
#include "charts/table.hpp"

namespace yoke::study {
namespace {

std::vector<MedianTime> medians_of(const Comparison::Row& row) {
  std::vector<MedianTime> medians;
  for (std::size_t i = 0; i < row.seconds.size(); ++i) {
    medians.push_back({row.seconds[i]});
    if (row.spreads.size() == row.seconds.size()) medians.back().spread = row.spreads[i];
  }
  return medians;
}

}  // namespace

GpuInfo require_real_gpu(Runtime& runtime, std::string_view study) {
  const std::vector<GpuInfo> gpus = runtime.gpus();
  if (gpus.size() == 1 && gpus.front().id >= 0) return gpus.front();
  std::string reason = "--device names several";
  if (gpus.empty()) reason = runtime.why_no_gpu();
  if (!gpus.empty() && gpus.front().id < 0) reason = "the emulated device runs no kernels";
  throw Unsupported(fmt::format("study {} needs one real GPU: {}", study, reason));
}

void Comparison::measure(const StudyRequest& request, std::uint64_t size,
                         const std::function<double(std::size_t variant)>& seconds) {
  const auto all = take_turns(request.repeats(1, 9), variants.size(),
                              [&](std::size_t variant, bool) { return seconds(variant); });
  rows.push_back({size});
  for (const Timings<double>& own : all) {
    const MedianTime time = MedianTime::of(own.seconds);
    rows.back().seconds.push_back(time.seconds);
    if (time.spread) rows.back().spreads.push_back(*time.spread);
  }
}

StudyResult Comparison::report(cli::Json json) const {
  const bool has_rates = bytes_per_item != 0;
  LineChart lines{.title = title,
                  .subtitle = subtitle,
                  .x = {.label = size_name, .logarithmic = true},
                  .y = {.label = has_rates ? "rate (GB/s)" : "time (us)", .logarithmic = true}};
  Table times{{size_name}};
  for (const std::string& variant : variants) {
    times.front().push_back(variant);
    lines.series.push_back({variant});
  }
  Table rates = times;
  Table spreads = times;
  Table differences = times;
  json["rows"] = cli::Json::array();
  for (const Row& row : rows) {
    const std::uint64_t size = row.size;
    const std::vector<MedianTime> medians = medians_of(row);
    for (Table* table : {&times, &rates, &spreads, &differences}) {
      table->push_back({std::to_string(size)});
    }
    const auto fastest = std::ranges::min_element(medians, {}, &MedianTime::seconds);
    for (std::size_t i = 0; i < variants.size(); ++i) {
      const auto& [seconds, spread] = medians[i];
      const double rate = static_cast<double>(size * bytes_per_item) / seconds;
      const std::optional<double> behind = difference(medians[i], *fastest);
      times.back().push_back(time_text(seconds));
      rates.back().push_back(rate_text(rate));
      spreads.back().push_back(spread_text(spread));
      differences.back().push_back(&medians[i] == &*fastest ? "fastest" : difference_text(behind));
      lines.series[i].points.push_back(
          {static_cast<double>(size), has_rates ? rate / 1e9 : seconds * 1e6});
      cli::Json entry{{variant_name, variants[i]}, {size_name, size}, {"seconds", seconds}};
      if (spread) entry.update({{"spread", *spread}, {"difference", json_of(behind)}});
      json["rows"].push_back(entry);
    }
  }
  return {fmt::format("{}\n{}\n\n{}{}\nSpread\n{}\nBehind the fastest\n{}\nChart: ", title,
                      subtitle, table_text(times), has_rates ? '\n' + table_text(rates) : "",
                      table_text(spreads), table_text(differences)),
          json,
          {{"--svg", to_svg(lines)}}};
}

}  // namespace yoke::study
