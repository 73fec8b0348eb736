#include "watch/analysis/judge.hpp"

#include <algorithm>
#include <tuple>

namespace yoke::watch {
namespace {

JudgedMark judge_mark(const Event& mark, const Order& order) {
  std::vector<const Work*> unordered = order.unordered_for(mark.thread);
  if (unordered.empty()) return {.event = mark, .all_ended = true};
  // A body cannot wait for the job that calls it, so it answers only for what it has sent itself.
  if (mark.in_job_since != 0) {
    std::erase_if(unordered, [&](const Work* work) {
      return work->sent.thread != mark.thread || work->sent.time < mark.in_job_since;
    });
    if (unordered.empty()) return {mark};
  }
  if (order.may_know_all(mark.thread))
    return {.event = mark, .verdict = Verdict::unknown, .all_ended = true};
  std::erase_if(unordered, [](const Work* work) { return work->sent.work == WorkKind::chain; });
  if (unordered.empty()) return {mark, Verdict::unknown};
  // Order alone decides whether a mark is clean, so a skew between the CPU's and the GPU's clocks
  // cannot fault a mark that follows a sync. Times only pick the work to report: that which ended
  // last. Work with no times may still be running, so it counts as ending at the mark.
  // A job is named before its parts, which the program did not launch.
  const Work* last = std::ranges::max(unordered, {}, [&](const Work* work) {
    const Event& sent = work->sent;
    return std::tuple(sent.end > mark.time, sent.in_job_since == 0,
                      sent.end != 0 ? sent.end : mark.time);
  });
  return {mark, last->sent.end > mark.time ? Verdict::in_flight : Verdict::unordered, last,
          unordered.size()};
}

}  // namespace

void Judge::advance() {
  while (const std::optional<Event> event = timer_.next()) judge(*event);
}

void Judge::finish() {
  timer_.close();
  advance();
}

void Judge::judge(const Event& event) {
  const auto tell = [&](auto what, const auto&... arguments) {
    for (Listener* listener : listeners_) (listener->*what)(arguments...);
  };
  if (event.kind == Kind::process_began || event.kind == Kind::process_ended) {
    processes_.erase(event.process);
    return tell(&Listener::passed, event);
  }
  Order& order = processes_[event.process];
  if (event.kind == Kind::mark) {
    tell(&Listener::marked, judge_mark(event, order));
  } else if (event.kind == Kind::work_sent) {
    if (const auto stream = order.send(event)) tell(&Listener::sent, event, *stream);
  } else if (event.kind == Kind::wait_ended) {
    const auto how = order.end_wait(event);
    if (how && event.name != 0) tell(&Listener::waited, event, *how);
  } else {
    order.take(event);
    tell(&Listener::passed, event);
  }
}

}  // namespace yoke::watch
