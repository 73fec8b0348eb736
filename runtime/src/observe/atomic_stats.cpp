#include "observe/atomic_stats.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>
#include <utility>

#include "yoke/detail/text.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

/// Kept modest, since each bucket is a row of every dump.
constexpr std::size_t max_buckets = 65536;
/// Up to here a double holds every whole number, so a sample meets the exact edges.
constexpr std::int64_t max_bucket_edge = std::int64_t{1} << 52;

std::vector<std::string> bucket_labels(const std::string& name, Buckets buckets) {
  if (buckets.count == 0 || buckets.count > max_buckets || buckets.width < 1) {
    throw InvalidArgument(name + " needs 1 to 65536 buckets, each at least 1 wide");
  }
  if (buckets.first < -max_bucket_edge || buckets.first > max_bucket_edge ||
      buckets.width >
          (max_bucket_edge - buckets.first) / static_cast<std::int64_t>(buckets.count)) {
    throw InvalidArgument("the buckets of " + name + " must lie between -2^52 and 2^52");
  }
  std::vector<std::string> labels{"underflows"};
  for (std::int64_t low = buckets.first; labels.size() <= buckets.count; low += buckets.width) {
    labels.push_back(std::to_string(low));
    if (buckets.width > 1)
      labels.back().append("-").append(std::to_string(low + buckets.width - 1));
  }
  labels.emplace_back("overflows");
  return labels;
}

template <class Beats>
void keep_record(std::atomic<double>& record, double value, Beats beats) {
  double held = record.load(std::memory_order_relaxed);
  while (beats(value, held) &&
         !record.compare_exchange_weak(held, value, std::memory_order_relaxed)) {
  }
}

}  // namespace

void check_stat_name(const std::string& name) {
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:-";
  // A colon at either end would run into the "::" between a name and its label.
  if (name.empty() || name.find_first_not_of(allowed) != std::string::npos ||
      (':' + name + ':').find("::") != std::string::npos) {
    throw InvalidArgument('"' + one_line(name) +
                          "\" cannot name a stat: use letters, digits and _.:- with no \"::\" and "
                          "no colon at either end");
  }
}

AtomicScalar::AtomicScalar(StatInfo info) : info_(std::move(info)) {}
void AtomicScalar::add(double amount) { value_.fetch_add(amount, std::memory_order_relaxed); }
void AtomicScalar::set(double value) { value_.store(value, std::memory_order_relaxed); }
void AtomicScalar::read(DumpBuilder& out) { out.row(info_, out.take(value_)); }

AtomicVector::AtomicVector(StatInfo info, std::vector<std::string> labels)
    : info_(std::move(info)), labels_(std::move(labels)), values_(labels_.size()) {
  if (labels_.empty()) throw InvalidArgument(info_.name + " needs at least one label");
  std::set<std::string_view> taken{"total"};
  for (const std::string& label : labels_) {
    check_stat_name(label);
    if (!taken.insert(label).second) {
      throw InvalidArgument(info_.name + " already has a row named " + label);
    }
  }
}

void AtomicVector::add(std::size_t index, double amount) {
  if (index >= values_.size()) {
    throw InvalidArgument(info_.name + " has no element " + std::to_string(index));
  }
  values_[index].fetch_add(amount, std::memory_order_relaxed);
}

void AtomicVector::read(DumpBuilder& out) {
  std::vector<double> values;
  values.reserve(values_.size());
  for (auto& value : values_) values.push_back(out.take(value));
  out.part(info_, "total", out.shares(info_, labels_, values));
}

AtomicDistribution::AtomicDistribution(StatInfo info, Buckets buckets)
    : info_(std::move(info)),
      buckets_(buckets),
      labels_(bucket_labels(info_.name, buckets)),
      counts_(labels_.size()) {}

std::size_t AtomicDistribution::slot_of(double value) const {
  const std::int64_t end =
      buckets_.first + static_cast<std::int64_t>(buckets_.count) * buckets_.width;
  if (value < static_cast<double>(buckets_.first)) return 0;
  if (value >= static_cast<double>(end)) return buckets_.count + 1;
  const std::int64_t offset = static_cast<std::int64_t>(std::floor(value)) - buckets_.first;
  return 1 + static_cast<std::size_t>(offset / buckets_.width);
}

void AtomicDistribution::sample(double value) {
  if (std::isnan(value)) throw InvalidArgument("a sample of " + info_.name + " is NaN");
  counts_[slot_of(value)].fetch_add(1, std::memory_order_relaxed);
  sum_.fetch_add(value, std::memory_order_relaxed);
  sum_of_squares_.fetch_add(value * value, std::memory_order_relaxed);
  keep_record(min_, value, std::less{});
  keep_record(max_, value, std::greater{});
}

void AtomicDistribution::read(DumpBuilder& out) {
  std::vector<double> counts;
  counts.reserve(counts_.size());
  for (auto& count : counts_) counts.push_back(static_cast<double>(out.take(count)));
  const double samples = std::accumulate(counts.begin(), counts.end(), 0.0);
  const double sum = out.take(sum_);
  // Rounding can leave this just below zero when the samples are equal.
  const double spread = std::max(out.take(sum_of_squares_) - sum * sum / samples, 0.0);
  const double min = out.take(min_, infinity);
  const double max = out.take(max_, -infinity);

  const StatInfo counted{info_.name, info_.description, "Count"};
  out.part(counted, "samples", samples);
  out.part(info_, "mean", samples > 0 ? sum / samples : no_value);
  out.part(info_, "stdev", samples > 1 ? std::sqrt(spread / (samples - 1)) : no_value);
  out.shares(counted, labels_, counts);
  out.part(info_, "min_value", samples > 0 ? min : no_value);
  out.part(info_, "max_value", samples > 0 ? max : no_value);
  out.part(counted, "total", samples);
}

}  // namespace yoke::detail
