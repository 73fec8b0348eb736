// The sync study's picture: each lane's work, and under it how much of that each dump saw.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "study/placements.hpp"

namespace yoke::study {

/// One panel for each scenario, all on the same time scale.
std::string timeline_svg(std::string_view title, std::string_view subtitle,
                         std::span<const Scenario> scenarios);

}  // namespace yoke::study
