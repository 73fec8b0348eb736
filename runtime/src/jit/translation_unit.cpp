#include "jit/translation_unit.hpp"

#include <algorithm>

namespace yoke::detail {
namespace {

// NVRTC has no standard library. The types are those of 64-bit Linux, as the host's are.
constexpr const char* cstdint_text = R"(#pragma once
namespace std {
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using intptr_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using uintptr_t = unsigned long;
}
using std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::intptr_t;
using std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::uintptr_t;
)";

constexpr const char* cstddef_text = R"(#pragma once
namespace std {
using size_t = unsigned long;
using ptrdiff_t = long;
}
)";

// A template, so that the diagnostic gives both sizes.
constexpr const char* prelude_text = R"(#include <cstddef>
#include <cstdint>
#include <yoke/block.cuh>
namespace yoke::detail {
template <int device_bytes, int host_bytes>
struct SameSize {
  static_assert(device_bytes == host_bytes, "the body type and its host struct differ in size");
};
}
)";

std::string line_directive(unsigned line, const std::string& file) {
  std::string directive = "\n#line " + std::to_string(std::max(line, 1U)) + " \"";
  for (const char letter : file) {
    if (letter == '"' || letter == '\\') directive += '\\';
    directive += letter == '\n' ? ' ' : letter;
  }
  return directive + "\"\n";
}

std::vector<JitHeader> headers_for(const JitSource& source) {
  std::vector<JitHeader> headers{
      {"cstdint", cstdint_text},
      {"cstddef", cstddef_text},
#include "device_headers.inc"
  };
  headers.insert(headers.end(), source.headers.begin(), source.headers.end());
  return headers;
}

std::vector<std::string> options_for(const JitSource& source) {
  std::vector<std::string> options = source.options;
  options.insert(options.end(), {"--std=c++20", "--device-as-default-execution-space"});
  const auto sets_fmad = [](const std::string& option) {
    return option.starts_with("-fmad") || option.starts_with("--fmad");
  };
  // A fused multiply-add would make a float result depend on which side ran the task.
  if (std::ranges::none_of(options, sets_fmad)) options.emplace_back("--fmad=false");
  return options;
}

}  // namespace

TranslationUnit translation_unit(const JitSource& source, std::size_t body_size) {
  const std::string size_check = "template struct yoke::detail::SameSize<sizeof(" +
                                 source.body_type + "), " + std::to_string(body_size) + ">;\n";
  return {.file = source.file,
          .text = line_directive(1, "<yoke>") + prelude_text +
                  line_directive(source.line, source.file) + source.text +
                  line_directive(1, "<body_type>") + size_check,
          .kernel = "yoke::detail::task_kernel<" + source.body_type + ">",
          .headers = headers_for(source),
          .options = options_for(source)};
}

}  // namespace yoke::detail
