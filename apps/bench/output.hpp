// The rows for a person, for a program, and as a chart.
#pragma once

#include <string>
#include <vector>

#include "bench/measure.hpp"

namespace yoke::bench {

/// The rows of one case.
std::string as_text(const std::vector<Row>& rows);
std::string as_json(const std::vector<Row>& rows);
/// The rates of yoke and its peers on the main jobs in pinned memory.
std::string as_svg(std::vector<Row> rows, const std::string& machine);

}  // namespace yoke::bench
