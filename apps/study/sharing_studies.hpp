// The studies of how the two sides share a run. docs/sync.md reads their output.
#pragma once

#include "study/study.hpp"

namespace yoke::study {

/// What a stats dump sees at each sync point, and what each way of waiting costs.
cli::Study sync_study();
/// Every static split, beside the dynamic and auto policies.
cli::Study alpha_study();

}  // namespace yoke::study
