// The JSON that --json prints.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace yoke::cli {

/// Its keys keep the order in which they are set.
using Json = nlohmann::ordered_json;

/// One line, with its newline. NaN and the infinities, which JSON lacks, become "nan", "inf" and
/// "-inf". Bytes that are not UTF-8 become U+FFFD.
std::string json_line(Json json);

}  // namespace yoke::cli
