// The studies, and the options that they share.
#pragma once

#include <string>

#include "io/write/output_file.hpp"
#include "study/study.hpp"

namespace yoke::study {

// How the two sides share a run. docs/sync.md reads their output.
cli::Study sync_study();
cli::Study alpha_study();
cli::Study timeline_study();
// These time kernels, and so need a real GPU.
cli::Study reduce_study();
cli::Study barrier_study();

/// `--svg FILE`, which defaults to yoke-STUDY.svg.
plugin::Option svg_option(const std::string& study);
/// The file that --svg names. Open it first, so that a bad path is refused before the work starts.
io::OutputFile open_chart(const cli::StudyRequest& request);
void save(io::OutputFile& file, const std::string& text);

}  // namespace yoke::study
