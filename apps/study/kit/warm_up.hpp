// What comes before a fair timing.
#pragma once

namespace yoke::study {

/// Policy::automatic may try each way of sharing a job twice before it settles.
inline constexpr unsigned runs_to_settle = 6;

}  // namespace yoke::study
