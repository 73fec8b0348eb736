#pragma once

#include "yoke/dtype.hpp"
#include "yoke/jit.hpp"

namespace yoke::detail {

/// The text of vote_body.cuh, for elements as wide as `dtype`. It is compiled once in a process.
const JitProgram& vote_program(DType dtype);

}  // namespace yoke::detail
