// Draws traced runs: what each lane did when, and under that what each stats dump saw.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "study/placements.hpp"

namespace yoke::study {

struct TimelinePanel {
  std::string title;
  const TracedRun& run;
  std::span<const PlacedDump> placements{};
};

/// The panels share one time scale.
std::string timeline_svg(std::string_view title, std::string_view subtitle,
                         std::span<const TimelinePanel> panels);

}  // namespace yoke::study
