// `yoke chai`: the flags and output of the Chai suite's pad, hsti and hsto.
#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "framework/options/parser.hpp"
#include "framework/run/reply.hpp"
#include "io/write/result_file.hpp"
#include "yoke/histogram.hpp"
#include "yoke/pad.hpp"

namespace yoke::cli {

/// `words` follow "chai".
Reply run_chai(const Words& words, const std::stop_token& stop);

/// One of the benchmarks, in the phases that Chai times. Making it checks its flags, and
/// destroying it is the deallocation.
class ChaiBenchmark {
 public:
  virtual ~ChaiBenchmark() = default;
  virtual void allocate(Runtime& runtime, Memory memory) = 0;
  virtual void initialize(Runtime& runtime, const std::stop_token& stop) = 0;
  /// The workload for one repetition, with its input restored.
  virtual WorkloadRef fresh(Runtime& runtime, const std::stop_token& stop) = 0;
  /// How the result differs from what Chai's own rule gives; empty if it does not.
  virtual std::string mismatch() = 0;
  virtual void write(io::ResultFile& file) = 0;
};

std::unique_ptr<ChaiBenchmark> chai_pad(const plugin::Arguments& flags);
std::unique_ptr<ChaiBenchmark> chai_histogram(const plugin::Arguments& flags, Split split);

/// Where `padded` differs from the seeded matrix with zeros after each row; empty if nowhere.
std::string chai_pad_mismatch(View padded, const PadOptions& matrix);

}  // namespace yoke::cli
