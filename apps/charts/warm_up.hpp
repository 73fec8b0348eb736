// What comes before a fair timing.
#pragma once

namespace yoke::study {

/// Policy::automatic gives each likely choice two runs before it settles.
inline constexpr unsigned runs_to_settle = 6;

}  // namespace yoke::study
