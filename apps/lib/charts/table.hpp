// Aligned text tables, and the numbers that go in them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "yoke/figures.hpp"

namespace yoke::charts {

/// Rows of ASCII cells. The first has the titles.
using Table = std::vector<std::vector<std::string>>;

/// `alignment` has a '<' or a '>' for each column. The columns past its end align right.
std::string table_text(const Table& table, std::string_view alignment = "");

/// "27.3%". Only exactly none reads as 0%, and only exactly all as 100%.
std::string percent_text(double share);

}  // namespace yoke::charts
