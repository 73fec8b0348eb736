// Lets the fuzzers link without the runtime. They have no Array that a View could belong to.
#include "yoke/view.hpp"

void yoke::detail::view_on_host(Bytes /*memory*/, bool /*writable*/) {}
