// The list of studies.
#include <vector>

#include "cli/study.hpp"

namespace yoke::cli {

std::vector<Study> built_in_studies() { return {}; }

}  // namespace yoke::cli
