// The one place that calls NVRTC, which is loaded on first use.
#pragma once

#include "jit/translation_unit.hpp"

namespace yoke::detail {

/// Throws CompileError for a fault in the unit, and GpuError where NVRTC is missing or cannot
/// serve such a GPU.
KernelImage compile_with_nvrtc(const TranslationUnit& unit, int compute_capability);

}  // namespace yoke::detail
