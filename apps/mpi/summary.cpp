#include "mpi/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sdk/run/outcome.hpp"
#include "yoke/figures.hpp"

namespace yoke::mpi {
namespace {

void add_work(Report& sum, const Report& part) {
  sum.tasks = {sum.tasks.total + part.tasks.total, sum.tasks.cpu + part.tasks.cpu,
               sum.tasks.gpu + part.tasks.gpu};
  sum.bytes += part.bytes;
}

std::string device_names(const Report& report) {
  std::string names;
  for (const GpuReport& gpu : report.gpus) {
    if (gpu.failure.empty() || gpu.tasks != 0) names += (names.empty() ? "" : ", ") + gpu.name;
  }
  return names.empty() ? "none" : names;
}

std::string packed(const RankSummary& rank) {
  const Report& report = rank.report;
  std::string packet =
      pack(rank.host, rank.shards, report.tasks, report.bytes, report.cpu_workers, report.seconds);
  for (const GpuReport& gpu : report.gpus) {
    packet += pack(gpu.name, gpu.launch, gpu.blocks, gpu.tasks, gpu.failure);
  }
  return packet;
}

RankSummary unpacked(std::string_view packet) {
  RankSummary rank;
  Report& report = rank.report;
  unpack(packet, rank.host, rank.shards, report.tasks, report.bytes, report.cpu_workers,
         report.seconds);
  while (!packet.empty()) {
    GpuReport& gpu = report.gpus.emplace_back();
    unpack(packet, gpu.name, gpu.launch, gpu.blocks, gpu.tasks, gpu.failure);
  }
  report.device = device_names(report);
  return rank;
}

}  // namespace

void RankSummary::add(const Report& shard) {
  ++shards;
  add_work(report, shard);
  report.seconds += shard.seconds;
  report.cpu_workers = std::max(report.cpu_workers, shard.cpu_workers);
  for (const GpuReport& gpu : shard.gpus) {
    const auto known = std::ranges::find(report.gpus, gpu.index, &GpuReport::index);
    if (known == report.gpus.end()) {
      report.gpus.push_back(gpu);
      continue;
    }
    known->tasks += gpu.tasks;
    if (known->failure.empty()) known->failure = gpu.failure;
  }
}

Summary Summary::gather(const World& world, const RankSummary& own, double seconds) {
  Summary summary{.total = {.policy = own.report.policy, .seconds = seconds}};
  Report& total = summary.total;
  for (const std::string& packet : world.exchange(packed(own))) {
    const Report& part = summary.ranks.emplace_back(unpacked(packet)).report;
    add_work(total, part);
    total.cpu_workers += part.cpu_workers;
    total.gpus.insert(total.gpus.end(), part.gpus.begin(), part.gpus.end());
  }
  total.device = device_names(total);
  return summary;
}

std::string Summary::table() const {
  constexpr const char* row = "{:>4} {:>7} {:>8} {:>10} {:>10} {:>10}  {}\n";
  std::string text = '\n' + fmt::format(row, "rank", "shards", "workers", "CPU tasks", "GPU tasks",
                                        "busy", "host and GPUs");
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const auto& [host, shards, report] = ranks[index];
    text +=
        fmt::format(row, index, shards, report.cpu_workers, report.tasks.cpu, report.tasks.gpu,
                    time_text(report.seconds, charts::Digits::report), host + ", " + report.device);
  }
  return text;
}

cli::Json Summary::json() const {
  cli::Json entries = cli::Json::array();
  for (const auto& [host, shards, report] : ranks) {
    entries.push_back({{"host", host},
                       {"device", report.device},
                       {"shards", shards},
                       {"seconds", report.seconds},
                       {"bytes", report.bytes},
                       {"tasks", cli::tasks_json(report.tasks)},
                       {"cpu_workers", report.cpu_workers}});
  }
  return entries;
}

}  // namespace yoke::mpi
