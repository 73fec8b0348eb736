#include "watch/analysis/call_counts.hpp"

#include <algorithm>
#include <iterator>

namespace yoke::watch {
namespace {

/// More than one, since the latest may turn out to be a library's, or ignored.
constexpr std::size_t most_recent_marks = 16;

/// Whether a figure that ends at the one kind of mark can begin at the other.
bool can_begin(Hook start, Hook end) {
  if (end == Hook::clock) return start == Hook::clock;
  if (end == Hook::work_end) return start == Hook::work_begin;
  const bool dumps = end == Hook::dump || end == Hook::dump_reset;
  return dumps && (start == Hook::reset || start == Hook::dump_reset);
}

}  // namespace

void MarkCounts::add(const MarkCounts& more) {
  calls += more.calls;
  in_flight += more.in_flight;
  unordered += more.unordered;
  unknown += more.unknown;
  if (more.worst && (!worst || more.worst->left() > worst->left())) worst = more.worst;
}

Verdict MarkCounts::verdict() const {
  if (unordered == 0) return unknown == 0 ? Verdict::clean : Verdict::unknown;
  return in_flight == 0 ? Verdict::unordered : Verdict::in_flight;
}

void SyncCounts::add(const SyncCounts& more) {
  calls += more.calls;
  needless += more.needless;
  waited += more.waited;
}

void CallCounts::marked(const JudgedMark& mark) {
  const Event& event = mark.event;
  MarkCounts& counts = marks[{event.stack, event.name}];
  std::vector<Event>& recent = recent_[event.process];
  ++counts.calls;
  counts.in_flight += mark.verdict == Verdict::in_flight ? 1 : 0;
  counts.unknown += mark.verdict == Verdict::unknown ? 1 : 0;
  if (mark.missed != nullptr) {
    ++counts.unordered;
    Fault fault{event, *mark.missed, mark.missed_streams};
    if (!counts.worst || fault.left() > counts.worst->left()) {
      std::ranges::copy_if(recent, std::back_inserter(fault.starts), [&](const Event& start) {
        return start.time < fault.missed.sent.time && can_begin(start.hook, event.hook);
      });
      counts.worst = std::move(fault);
    }
  }
  std::erase_if(recent, [&](const Event& earlier) { return earlier.stack == event.stack; });
  if (recent.size() == most_recent_marks) recent.pop_back();
  recent.insert(recent.begin(), event);
}

void CallCounts::waited(const Event& wait, Order::Waited how) {
  syncs[{wait.stack, wait.name}].add({1, how.needless ? 1U : 0U, wait.time - how.since});
}

void CallCounts::passed(const Event& event) {
  attached |= event.kind == Kind::process_began;
  if (event.kind == Kind::process_began || event.kind == Kind::process_ended) {
    recent_.erase(event.process);
  }
  if (event.kind == Kind::blind) blind.insert(event.name);
}

}  // namespace yoke::watch
