// What comes before a fair timing.
#pragma once

namespace yoke::study {

/// Policy::automatic may try both sides four times, and each alone twice, before it settles.
inline constexpr unsigned runs_to_settle = 8;

}  // namespace yoke::study
