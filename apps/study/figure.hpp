// The file that a study draws its chart into.
#pragma once

#include <memory>
#include <string>

#include "study/study.hpp"

namespace yoke::io {
class OutputFile;
}

namespace yoke::study {

/// `--svg FILE`, which defaults to yoke-STUDY.svg.
plugin::Option svg_option(const std::string& study);

/// The file that --svg names. Make it first, so that a bad path is refused before the work starts.
class Figure {
 public:
  explicit Figure(const cli::StudyRequest& request);
  ~Figure();

  [[nodiscard]] const std::string& path() const;
  void save(const std::string& svg);

 private:
  std::unique_ptr<io::OutputFile> file_;
};

}  // namespace yoke::study
