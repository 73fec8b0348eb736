#include "mpi/resources.hpp"

namespace yoke::mpi {

std::vector<std::string> visible_gpus() { return {}; }

}  // namespace yoke::mpi
