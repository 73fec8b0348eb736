#include "commands/earlier_counts.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <optional>
#include <system_error>
#include <utility>

#include "yoke/arguments.hpp"

namespace yoke::cli {

// A Dataset would read each column as one type, which rounds some edges of 64-bit integers.
EarlierCounts::EarlierCounts(std::string path) : path_(std::move(path)) {
  std::ifstream file(path_);
  if (!file) refuse(std::generic_category().message(errno));
  std::string line;
  const auto next_line = [&] {
    if (!std::getline(file, line)) return false;
    if (line.ends_with('\r')) line.pop_back();
    return true;
  };
  next_line();
  const std::string lead = line.starts_with("group,") ? "group," : "";
  has_sums_ = line == lead + "lo,hi,sum";
  if (!has_sums_ && line != lead + "lo,hi,count") {
    refuse("it is not a .csv that hist -o wrote; no other format keeps the edges");
  }
  while (next_line()) {
    std::vector<Scalar> cells;
    const std::vector<std::string> texts = plugin::split((lead.empty() ? "0," : "") + line, ',');
    for (const std::string& text : texts) {
      if (const std::optional<Scalar> cell = Scalar::parse(text)) cells.push_back(*cell);
    }
    if (texts.size() != 4 || cells.size() != 4 || (!has_sums_ && !cells[3].to<std::uint64_t>())) {
      refuse(fmt::format("line {} is not two edges and a {}", bins_.size() + 2,
                         has_sums_ ? "sum" : "count"));
    }
    bins_.push_back({cells[0].exact(), cells[1].exact(), cells[2].exact(), cells[3].exact()});
  }
}

HistogramResult EarlierCounts::plus(HistogramResult histogram) const {
  if (has_sums_ == histogram.sums.empty()) {
    refuse(has_sums_ ? "it holds sums of weights, and there is no --weights"
                     : "it holds counts, and --weights gives sums");
  }
  const std::size_t totals = histogram.counts.size() + histogram.sums.size();
  if (bins_.size() != totals) {
    refuse(fmt::format("it has {} bins, and this histogram has {}", bins_.size(), totals));
  }
  const std::size_t bins = histogram.edges.size() - 1;
  const auto edge = [&](std::size_t at) {
    return histogram.exact_edges.empty() ? histogram.edges[at] : histogram.exact_edges[at];
  };
  const auto text = [](long double number) { return Scalar::nearest(number).text(); };
  for (std::size_t at = 0; at < totals; ++at) {
    const auto [group, lo, hi, total] = bins_[at];
    if (lo != edge(at % bins) || hi != edge(at % bins + 1)) {
      refuse(fmt::format(
          "its edges differ: line {} has {} .. {}, and this histogram {} .. {}; give both the same "
          "--bins and --range",
          at + 2, text(lo), text(hi), text(edge(at % bins)), text(edge(at % bins + 1))));
    }
    if (const std::size_t own = at / bins; group != own)
      refuse(fmt::format("line {} is not of group {}", at + 2, own));
    if (has_sums_) {
      histogram.sums[at] += static_cast<double>(total);
    } else if (__builtin_add_overflow(histogram.counts[at], static_cast<std::uint64_t>(total),
                                      &histogram.counts[at])) {
      refuse(fmt::format("the count of line {} would overflow 64 bits", at + 2));
    }
  }
  return histogram;
}

void EarlierCounts::refuse(const std::string& cause) const {
  throw InvalidArgument("--add-to " + path_ + ": " + cause);
}

}  // namespace yoke::cli
