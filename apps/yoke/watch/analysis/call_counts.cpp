#include "watch/analysis/call_counts.hpp"

namespace yoke::watch {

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
  MarkCounts call{.calls = 1,
                  .in_flight = mark.verdict == Verdict::in_flight ? 1U : 0U,
                  .unknown = mark.verdict == Verdict::unknown ? 1U : 0U};
  if (mark.missed != nullptr) {
    call.unordered = 1;
    call.worst = Fault{mark.event, *mark.missed, mark.missed_streams};
  }
  marks[{mark.event.stack, mark.event.name}].add(call);
}

void CallCounts::waited(const Event& wait, Order::Waited how) {
  syncs[{wait.stack, wait.name}].add({1, how.needless ? 1U : 0U, wait.time - how.since});
}

void CallCounts::passed(const Event& event) {
  attached |= event.kind == Kind::process_began;
  if (event.kind == Kind::blind) blind.insert(event.name);
}

}  // namespace yoke::watch
