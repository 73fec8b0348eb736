// The list of studies.
#include <vector>

#include "study/gpu_studies.hpp"
#include "study/sharing_studies.hpp"
#include "study/study.hpp"

namespace yoke::cli {

std::vector<Study> built_in_studies() {
  return {study::sync_study(), study::alpha_study(), study::reduce_study(), study::barrier_study()};
}

}  // namespace yoke::cli
