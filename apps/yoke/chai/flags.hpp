// The flags that Chai's benchmarks share, and the run that they ask for.
#pragma once

#include "chai/benchmark.hpp"
#include "sdk/options/common_options.hpp"

namespace yoke::chai {

cli::Syntax syntax_of(const Benchmark& benchmark);
/// Its own flags, and those of the shared ones that shape its job.
std::vector<plugin::Option> job_flags(const Benchmark& benchmark);

cli::CommonOptions read_flags(const Benchmark& benchmark, const plugin::Arguments& flags,
                              std::stop_token stop);

/// The alpha that gives the CPU as many of `count` as Chai's -a does.
double share_of(std::uint64_t count, const plugin::Arguments& flags);

/// With no GPU, a share that the user chose is an error. The default one falls to the CPU, with
/// the warning that this returns.
std::vector<std::string> fall_back_to_cpu(Runtime& runtime, const plugin::Arguments& flags,
                                          RunOptions& run);

}  // namespace yoke::chai
