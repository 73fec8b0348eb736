#include "run/worker.hpp"

#include <atomic>
#include <string>

#include "base/backoff.hpp"
#include "yoke/detail/task_loop.hpp"

namespace yoke::detail {
namespace {

std::atomic_ref<Word> tile_flag(const RunState& run, std::uint64_t task) {
  return std::atomic_ref(static_cast<Word*>(run.flags->data())[task]);
}

}  // namespace

bool Worker::work_once() {
  tasks_ = run_.dispatcher.claim_for_cpu();
  if (tasks_.empty()) return false;
  const Clock::time_point claimed = run_.stamp(Activity::Kind::work, lane_);
  run_.announce(lane_, tasks_);
  if (!body_) body_ = run_.job.cpu_body(Side::cpu);

  run_.data.run_on_host(tasks_, *body_, *this, input_buffer_, run_.transferred);
  if (aborted_) return true;
  if (has_flags()) require_published("returned");
  run_.data.finish_on_host(tasks_);
  run_.progress.cpu_finished(tasks_);
  run_.record(Activity::Kind::work, lane_, tasks_, claimed);
  return true;
}

void Worker::merge() {
  if (body_) body_->merge();
}

// A claim that has been told so may have stopped short, and does not count as done.
bool Worker::cancelled() { return aborted_ = aborted_ || run_.stop_signal.raised(); }

void Worker::publish(std::uint64_t task, std::uint64_t value) {
  // Release: a later task overwrites this one's source as soon as it sees the flag.
  tile_flag(run_, task).store(flag_for(value), std::memory_order_release);
}

std::uint64_t Worker::read(std::uint64_t task) {
  // Acquire: pairs with publish, so that no write of this task overtakes that one's loads.
  return tile_flag(run_, task).load(std::memory_order_acquire);
}

bool Worker::wait(Range tasks) {
  require_published("waited");
  std::uint64_t task = tasks.begin;
  const auto all_ready = [&] {
    while (task < tasks.end && read(task) != 0) ++task;
    return task >= tasks.end;
  };
  if (all_ready()) return true;

  const Clock::time_point begin = run_.stamp(Activity::Kind::wait, lane_);
  for (Backoff backoff; !all_ready() && !cancelled();) backoff.wait();
  run_.record(Activity::Kind::wait, lane_, tasks, begin);
  return !aborted_;
}

// Otherwise later tasks might wait for ever.
void Worker::require_published(const char* by_when) {
  for (std::uint64_t task = tasks_.begin; task < tasks_.end; ++task) {
    if (read(task) != 0) continue;
    throw Error("an in-place CPU body " + std::string(by_when) + " before it had published task " +
                std::to_string(task));
  }
}

}  // namespace yoke::detail
