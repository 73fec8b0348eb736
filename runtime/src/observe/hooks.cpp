#include "yoke/hooks.hpp"

#include <algorithm>
#include <utility>

#include "observe/one_run.hpp"

namespace yoke {

Hooks::Hooks(HookPoints points) : points_(std::move(points)) {}

void Hooks::on_begin(const Region& region) {
  detail::begin_only_run(observing_, [&] {
    region_begins(region, work_id_);
    if (points_.reset_at_begin) reset_for(region);
    work_begin_for(work_id_);
    work_open_ = true;
  });
}

void Hooks::on_sync(SyncPoint point) {
  region_passes(point);
  // Before the dump, so that the dump counts the work item as ended.
  if (point == SyncPoint::after_both) end_work();
  if (std::ranges::count(points_.dump_at, point) != 0) dump_for(point);
}

void Hooks::on_end(const Report& /*report*/) {
  detail::end_only_run(observing_, [&] {
    region_ends();
    end_work();
  });
}

void Hooks::end_work() {
  if (std::exchange(work_open_, false)) work_end_for(work_id_++);
}

}  // namespace yoke
