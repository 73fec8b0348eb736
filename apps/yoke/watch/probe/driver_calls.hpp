// Turns calls of the CUDA driver into events. The runtime API and every library go through them.
#pragma once

#include <cupti.h>

namespace yoke::watch {

/// Whether the call starts work, waits for it, or orders it.
bool is_of_interest(CUpti_CallbackId call);

/// For such a call, as it begins and as it ends.
void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call);

}  // namespace yoke::watch
