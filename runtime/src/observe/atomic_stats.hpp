// The three kinds of stat that hold values. Updates are relaxed: each publishes only itself.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "observe/rows.hpp"
#include "yoke/stats.hpp"

namespace yoke::detail {

class AtomicStat {
 public:
  virtual ~AtomicStat() = default;
  virtual void read(DumpBuilder& out) = 0;
};

class AtomicScalar final : public AtomicStat, public ScalarStat {
 public:
  explicit AtomicScalar(StatInfo info);
  void add(double amount) override;
  void set(double value) override;
  void read(DumpBuilder& out) override;

 private:
  StatInfo info_;
  std::atomic<double> value_{0};
};

class AtomicVector final : public AtomicStat, public VectorStat {
 public:
  AtomicVector(StatInfo info, std::vector<std::string> labels);
  void add(std::size_t index, double amount) override;
  void read(DumpBuilder& out) override;

 private:
  StatInfo info_;
  std::vector<std::string> labels_;
  std::vector<std::atomic<double>> values_;
};

class AtomicDistribution final : public AtomicStat, public DistributionStat {
 public:
  AtomicDistribution(StatInfo info, Buckets buckets);
  void sample(double value) override;
  void read(DumpBuilder& out) override;

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  [[nodiscard]] std::size_t slot_of(double value) const;

  StatInfo info_;
  Buckets buckets_;
  /// One of each for the underflows, every bucket and the overflows, in that order.
  std::vector<std::string> labels_;
  std::vector<std::atomic<std::uint64_t>> counts_;
  std::atomic<double> sum_{0};
  std::atomic<double> sum_of_squares_{0};
  std::atomic<double> min_{infinity};
  std::atomic<double> max_{-infinity};
};

/// Throws InvalidArgument unless gem5's parsers can read `name` as a name or a label.
void check_stat_name(const std::string& name);

}  // namespace yoke::detail
