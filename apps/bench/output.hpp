// The rows for a person and for a program.
#pragma once

#include <string>
#include <vector>

#include "bench/measure.hpp"

namespace yoke::bench {

/// The rows of one case.
std::string as_text(const std::vector<Row>& rows);
std::string as_json(const std::vector<Row>& rows);

}  // namespace yoke::bench
