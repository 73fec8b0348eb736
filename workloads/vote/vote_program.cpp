#include "vote/vote_program.hpp"

#include <string>

namespace yoke::detail {
namespace {

JitSource vote_source(std::size_t word_bytes) {
  return {.body_type = "yoke::detail::VoteBody<std::uint" + std::to_string(8 * word_bytes) + "_t>",
          .file = "vote.cu",
          .text = "#include <vote/vote_body.cuh>",
          .headers = {
#include "vote_sources.inc"
          }};
}

}  // namespace

const JitProgram& vote_program(DType dtype) {
  return dispatch_word(dtype, [](auto word) -> const JitProgram& {
    static const JitProgram program(vote_source(sizeof(word)));
    return program;
  });
}

}  // namespace yoke::detail
