// A program may test a weak symbol to learn whether it has a library such as MPI. The probe defines
// some of those symbols, and must not be taken for the library.
#pragma once

namespace yoke::watch {

/// Makes null each weak reference, in the modules loaded so far, that only the probe satisfies.
/// Those that are meant for the probe begin with "yoke_watch_", and stay.
void unbind_weak_references();

}  // namespace yoke::watch
