#include "study/waiting.hpp"
#include "yoke/error.hpp"

namespace yoke::study {

std::unique_ptr<WaitRig> cuda_wait_rig(int /*device*/, WaitMode /*mode*/) {
  throw Unsupported("this build of yoke has no CUDA");
}

}  // namespace yoke::study
