// The steps of a watched program, judged and in the order of time.
#pragma once

#include "watch/analysis/order.hpp"

namespace yoke::watch {

enum class Verdict : std::uint8_t {
  clean,
  unordered,  ///< No sync comes before the mark, though the work was not seen to be running.
  in_flight,  ///< No sync comes before the mark, and the work was still running.
  unknown,    ///< The mark may have followed a wait by an unseen hand-over, or a chain was open.
};

constexpr const char* name(Verdict verdict) {
  if (verdict == Verdict::clean) return "clean";
  if (verdict == Verdict::unknown) return "unknown";
  return verdict == Verdict::unordered ? "unordered" : "in flight";
}

struct JudgedMark {
  const Event& event;
  Verdict verdict = Verdict::clean;
  /// If it is misplaced: of the work that it did not wait for, that which ended last.
  const Work* missed = nullptr;
  std::size_t missed_streams = 0;
  bool all_ended = false;  ///< Whether all the work of its process had been waited for.
};

class Listener {
 public:
  virtual void marked(const JudgedMark& mark) = 0;
  /// `stream` counts from 0 within the process.
  virtual void sent(const Event& work, std::size_t stream) = 0;
  virtual void waited(const Event& wait, Order::Waited how) = 0;
  /// Any other event.
  virtual void passed(const Event& event) = 0;

 protected:
  ~Listener() = default;
};

}  // namespace yoke::watch
