// What `yoke study NAME` runs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "charts/spread.hpp"
#include "charts/turns.hpp"
#include "sdk/options/common_options.hpp"
#include "sdk/run/json.hpp"

namespace yoke::study {

using namespace charts;

struct StudyRequest {
  plugin::Arguments arguments{};  ///< For the workload.
  cli::CommonOptions options{};   ///< The study's own options are in its `given`.
  /// The workload that the user named, or hist. Empty unless Study::takes_workload.
  plugin::Command workload{};
  /// Whether the workload's result is checked once even without --verify.
  bool checks_once = false;

  /// --warmup and --reps, or these where the user gave none.
  [[nodiscard]] Repeats repeats(unsigned warmup, unsigned reps) const {
    return {options.given.has("--warmup") ? options.warmup : warmup,
            options.given.has("--reps") ? options.reps : reps, options.run.stop};
  }
};

struct StudyResult {
  std::string text{};  ///< The name of the chart's file is added to its last line.
  cli::Json json{};
  /// What to write for --svg, and for --stats and --trace if the study takes them.
  std::map<std::string, std::string> files{};
};

/// Null for a spread or a difference that is not known.
inline cli::Json json_of(std::optional<double> share) {
  return share ? cli::Json(*share) : cli::Json();
}

struct Study {
  std::string name;
  std::string summary;
  StudyResult (*measure)(const StudyRequest&);
  cli::Words refuses;  ///< Common options, beside those that no study takes.
  bool takes_workload = false;
  std::vector<plugin::Option> options{};

  /// Writes the files, and returns what goes to stdout.
  [[nodiscard]] std::string run(const StudyRequest& request) const;
};

std::vector<Study> built_in_studies();

// How the two sides share a run. docs/sync.md reads their output.
StudyResult sync_study(const StudyRequest& request);
StudyResult alpha_study(const StudyRequest& request);
StudyResult timeline_study(const StudyRequest& request);
// These time kernels, and so need a real GPU.
StudyResult reduce_study(const StudyRequest& request);
StudyResult barrier_study(const StudyRequest& request);

}  // namespace yoke::study
