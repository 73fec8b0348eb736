// A CUPTI with no GPU behind it, which lets a test play the driver's part.
#pragma once

#include <cupti.h>

#include <cstdint>

namespace mock {

/// Has cuptiSubscribe fail, as it does under another tool.
void be_busy();

/// Makes the callbacks of one driver call, and gives its correlation id.
std::uint32_t call(CUpti_CallbackId id, const void* parameters, CUresult result = CUDA_SUCCESS);

/// Has the next flush report that the call's kernel ends this many nanoseconds from now.
void end_kernel(std::uint32_t call, std::int64_t from_now);

}  // namespace mock
