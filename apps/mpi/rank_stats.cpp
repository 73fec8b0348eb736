#include "mpi/rank_stats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>

namespace yoke::mpi {
namespace {

constexpr std::string_view built_in = "yoke.";

std::string packed(const StatsDump& dump) {
  std::string packet = pack(dump.emulated);
  for (const StatRow& row : dump.rows) {
    packet += pack(row.name, row.description, row.unit, row.value, row.share, row.running_share);
  }
  return packet;
}

StatsDump unpacked_dump(std::string_view packet) {
  StatsDump dump;
  unpack(packet, dump.emulated);
  while (!packet.empty()) {
    StatRow& row = dump.rows.emplace_back();
    unpack(packet, row.name, row.description, row.unit, row.value, row.share, row.running_share);
  }
  return dump;
}

/// The rows NAME::cpu, NAME::gpu and NAME::total, summed over the ranks.
void add_totals(StatsDump& all, const std::vector<StatsDump>& ranks, const std::string& name) {
  const auto sum = [&](const std::string& row) {
    double value = 0;
    for (const StatsDump& rank : ranks) value += rank.at(row);
    return value;
  };
  const double total = sum(name + "::total");
  double running = 0;
  for (StatRow row : ranks.front().rows) {
    if (!row.name.starts_with(name + "::")) continue;
    row.value = sum(row.name);
    if (row.share) {
      row.share = row.value / total;
      row.running_share = running += row.value / total;
    }
    all.rows.push_back(std::move(row));
  }
}

// The yoke.roi and yoke.work rows would speak of single shards.
void add_rank(StatsDump& all, std::size_t index, const StatsDump& rank, std::uint64_t shards) {
  const std::string prefix = fmt::format("yoke.rank{}.", index);
  all.rows.push_back({{prefix + "shards", "Shards finished"}, static_cast<double>(shards)});
  for (StatRow row : rank.rows) {
    if (!row.name.starts_with(built_in) || row.name.starts_with("yoke.roi.") ||
        row.name.starts_with("yoke.work.")) {
      continue;
    }
    row.name.replace(0, built_in.size(), prefix);
    all.rows.push_back(std::move(row));
  }
}

}  // namespace

RankStats::RankStats()
    : stats_({.sinks = {[this](const StatsDump& dump) { latest_ = dump; }},
              .points = {.reset_at_begin = false, .dump_at = {}}}) {}

StatsDump RankStats::gather(const World& world, const Summary& summary) {
  stats_.dump();
  std::vector<StatsDump> ranks;
  for (const std::string& packet : world.exchange(packed(latest_))) {
    ranks.push_back(unpacked_dump(packet));
  }

  StatsDump all{.sync_point = SyncPoint::after_both,
                .emulated = std::ranges::any_of(ranks, &StatsDump::emulated)};
  for (StatRow row : latest_.rows) {
    if (row.name == "yoke.roi.emulated") {
      row.value = all.emulated ? 1 : 0;
    } else if (row.name.starts_with(built_in) && row.name != "yoke.roi.complete") {
      continue;
    }
    all.rows.push_back(std::move(row));
  }
  for (const char* name : {"yoke.tasks", "yoke.claims", "yoke.bytes"}) add_totals(all, ranks, name);
  all.rows.push_back({{"yoke.bandwidth", "Bytes of all ranks over simSeconds", "(Byte/Second)"},
                      all.at("yoke.bytes::total") / all.at("simSeconds")});
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    add_rank(all, index, ranks[index], summary.ranks[index].shards);
  }
  return all;
}

}  // namespace yoke::mpi
