#include "sdk/base/terminal.hpp"

#include <cstdio>

#include "io/base/descriptor.hpp"
#include "yoke/detail/text.hpp"
#include "yoke/error.hpp"

namespace yoke::cli {
namespace {

bool put_text(std::FILE* stream, std::string_view text) {
  const std::string safe = detail::printable(text, "\n\t");
  return std::fwrite(safe.data(), 1, safe.size(), stream) == safe.size() &&
         std::fflush(stream) == 0;
}

}  // namespace

void print_out(std::string_view text) {
  if (!put_text(stdout, text)) throw Error("cannot write to stdout: " + io::errno_text());
}

void print_err(std::string_view text) { put_text(stderr, text); }

std::string shown(std::string_view text) { return detail::printable(text); }

std::string complaint(std::string_view cause) { return "yoke: " + shown(cause) + '\n'; }

}  // namespace yoke::cli
