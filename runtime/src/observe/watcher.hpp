// Tells `yoke watch` of a run, so that it can judge a mark against the run's two sides. These do
// nothing in a program that is not watched.
#pragma once

#include "yoke/observer.hpp"

namespace yoke::detail {

void tell_watcher(const Observer& from, const Region& region);
void tell_watcher(const Observer& from, SyncPoint point);
void tell_watcher(const Observer& from, const Report& report);

}  // namespace yoke::detail
