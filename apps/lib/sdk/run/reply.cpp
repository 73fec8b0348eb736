#include "sdk/run/reply.hpp"

#include <cstdio>

#include "io/base/descriptor.hpp"
#include "yoke/error.hpp"

namespace yoke::cli {
namespace {

bool put_text(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

}  // namespace

void print_out(std::string_view text) {
  if (!put_text(stdout, text)) throw Error("cannot write to stdout: " + io::errno_text());
}

void print_err(std::string_view text) { put_text(stderr, text); }

}  // namespace yoke::cli
