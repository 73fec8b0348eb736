// `hist --with`.
#pragma once

#include <memory>

#include "yoke/plugin.hpp"

namespace yoke::cli {

std::unique_ptr<plugin::Instance> joint_hist(plugin::Host& host);

}  // namespace yoke::cli
