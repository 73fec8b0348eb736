#include "study/comparison.hpp"

#include <fmt/format.h>

#include "charts/draw.hpp"
#include "charts/table.hpp"

namespace yoke::study {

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
  for (const Timings<double>& own : all) rows.back().seconds.push_back(own.median());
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
  json["rows"] = cli::Json::array();
  for (const auto& [size, seconds] : rows) {
    times.push_back({std::to_string(size)});
    rates.push_back({std::to_string(size)});
    for (std::size_t i = 0; i < variants.size(); ++i) {
      const double rate = static_cast<double>(size * bytes_per_item) / seconds[i];
      times.back().push_back(time_text(seconds[i]));
      rates.back().push_back(rate_text(rate));
      lines.series[i].points.push_back(
          {static_cast<double>(size), has_rates ? rate / 1e9 : seconds[i] * 1e6});
      json["rows"].push_back(
          cli::Json{{variant_name, variants[i]}, {size_name, size}, {"seconds", seconds[i]}});
    }
  }
  return {fmt::format("{}\n{}\n\n{}{}\nChart: ", title, subtitle, table_text(times),
                      has_rates ? '\n' + table_text(rates) : ""),
          json,
          {{"--svg", to_svg(lines)}}};
}

}  // namespace yoke::study
