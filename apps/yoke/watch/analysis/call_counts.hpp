// Adds up the marks and the syncs of each place in the program.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "watch/analysis/listener.hpp"

namespace yoke::watch {

/// One call of a mark that was misplaced.
struct Fault {
  Event mark;
  Work missed;
  std::size_t missed_streams = 0;
  /// Marks from before the work was sent, at which the figure may have begun. The latest is first.
  std::vector<Event> starts{};

  /// From the mark to the work's end, or 0.
  [[nodiscard]] Time left() const {
    return missed.sent.end > mark.time ? missed.sent.end - mark.time : 0;
  }
};

struct MarkCounts {
  std::uint64_t calls = 0;
  std::uint64_t in_flight = 0;
  std::uint64_t unordered = 0;  ///< Those in flight too.
  std::uint64_t unknown = 0;
  std::optional<Fault> worst{};

  void add(const MarkCounts& more);
  [[nodiscard]] Verdict verdict() const;
};

struct SyncCounts {
  std::uint64_t calls = 0;
  std::uint64_t needless = 0;
  Time waited = 0;

  void add(const SyncCounts& more);
};

class CallCounts final : public Listener {
 public:
  using Call = std::pair<TextId, TextId>;  ///< A stack, and the name of what it called.

  std::map<Call, MarkCounts> marks;
  std::map<Call, SyncCounts> syncs;
  bool gpu_seen = false;
  bool attached = false;
  /// Why GPU work may have gone unseen.
  std::set<TextId> blind;

  void marked(const JudgedMark& mark) override;
  void sent(const Event& work, std::size_t /*stream*/) override {
    gpu_seen |= is_on_gpu(work.work);
  }
  void waited(const Event& wait, Order::Waited how) override;
  void passed(const Event& event) override;

 private:
  /// For each process, the last mark from each of a few stacks. The latest is first.
  std::map<std::uint32_t, std::vector<Event>> recent_;
};

}  // namespace yoke::watch
