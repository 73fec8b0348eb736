// The figures of `--stats`: what happened between a reset and a dump, in all processes together.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <utility>

#include "watch/analysis/listener.hpp"

namespace yoke::watch {

struct Totals {
  struct Timed {
    std::uint64_t count = 0;
    Time time = 0;
  };

  Time since_reset = 0;
  Time since_start = 0;
  TextId stack = 0;  ///< Of the mark that dumped.
  Verdict verdict = Verdict::clean;
  bool times_lost = false;  ///< Of work that the mark did not wait for, which may not have ended.
  std::uint64_t unfinished = 0;  ///< Pieces of GPU work that were sent and had not ended.
  bool cpu_unfinished = false;   ///< The CPU's side of a job had not ended.
  std::uint64_t work_id = 0;     ///< Of the latest work mark.
  std::uint64_t threads_running = 0;

  /// A reset clears these. GPU work is counted when it ends, with the time since the reset.
  struct Counts {
    Timed kernels, graphs, copies, memsets, syncs, work_items;
    std::uint64_t bytes_to_gpu = 0;
    std::uint64_t bytes_from_gpu = 0;
    std::uint64_t work_begun = 0;
    std::uint64_t threads_begun = 0;
    std::uint64_t threads_ended = 0;
    Time thread_time = 0;
    Time cpu_time = 0;
  } counts{};
};

class Ledger final : public Listener {
 public:
  enum class DumpAt : std::uint8_t {
    dumps,
    work_ends,  ///< And reset at each `work_begin`, as gem5's scripts commonly do.
  };

  Ledger(DumpAt dump_at, std::function<void(const Totals&)> on_dump)
      : dump_at_(dump_at), on_dump_(std::move(on_dump)) {}

  /// What a dump at the latest event would hold.
  [[nodiscard]] Totals totals() const;

  void marked(const JudgedMark& mark) override;
  void sent(const Event& work, std::size_t stream) override;
  void waited(const Event& wait, Order::Waited how) override;
  void passed(const Event& event) override;

 private:
  void advance_to(Time time);
  void count(const Event& work);
  void count_work_item(const Event& mark);

  using Thread = std::pair<std::uint32_t, std::uint64_t>;

  DumpAt dump_at_;
  std::function<void(const Totals&)> on_dump_;
  Time start_ = 0;
  Time reset_ = 0;
  Time now_ = 0;
  Totals::Counts counts_;
  std::uint64_t work_id_ = 0;
  std::multimap<Time, Event> unfinished_;  ///< By their ends.
  std::set<Thread> threads_;
  std::map<std::uint32_t, Time> cpu_times_;  ///< Of each process, at its latest m5 mark.
  std::map<Thread, Time> open_work_;         ///< By process and work id.
};

}  // namespace yoke::watch
