#include "jit/translation_unit.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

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
#include <yoke/detail/loop_kernels.cuh>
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

std::string kernel_name(const std::string& argument, LoopLaunch launch) {
  const bool strides = launch == LoopLaunch::striding;
  return (strides ? "yoke::detail::stride_kernel<" : "yoke::detail::task_kernel<") + argument + ">";
}

// A loop's kernel is named by the host's types, which the source defines again outside any unnamed
// namespace.
std::string kernel_name(JitTarget target) {
  if (target.loop_kernel == nullptr) return kernel_name("yoke::detail::BodyInText", target.launch);
  const std::unique_ptr<char, decltype(&std::free)> pointer(
      abi::__cxa_demangle(target.loop_kernel->name(), nullptr, nullptr, nullptr), &std::free);
  std::string code = pointer.get();
  code.pop_back();
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (auto at = code.find(unnamed); at != std::string::npos; at = code.find(unnamed))
    code.erase(at, unnamed.size());
  return kernel_name(code, target.launch);
}

TranslationUnit translation_unit(const JitSource& source, std::size_t body_size,
                                 std::string kernel) {
  const std::string ending = "using yoke_body_type = " + source.body_type + ";\n" +
                             "namespace yoke::detail { using BodyInText = ::yoke_body_type; }\n" +
                             "template struct yoke::detail::SameSize<sizeof(yoke_body_type), " +
                             std::to_string(body_size) + ">;\n";
  std::vector<std::string> options = options_for(source);
  if (kernel.find("::checked::") != std::string::npos) options.emplace_back("-DYOKE_CHECKED");
  return {.file = source.file,
          .text = line_directive(1, "<yoke>") + prelude_text +
                  line_directive(source.line, source.file) + source.text +
                  line_directive(1, "<body_type>") + ending,
          .kernel = std::move(kernel),
          .headers = headers_for(source),
          .options = std::move(options)};
}

}  // namespace yoke::detail
