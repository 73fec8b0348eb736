// What was found at each line of the program, for a person and as JSON.
#pragma once

#include <string>
#include <vector>

#include "sdk/run/json.hpp"
#include "watch/analysis/call_counts.hpp"
#include "watch/output/places.hpp"

namespace yoke::watch {

template <class Counts>
struct Site {
  std::string kind;
  CallStack frames;  ///< The site and its callers; for a mark, those of its worst call.
  Counts counts{};
  bool ignored = false;
};

class Findings {
 public:
  /// A mark is ignored if one of `ignore` is its kind, its function or its file, or is the
  /// location of it or of a caller. `places` must outlive this.
  Findings(const CallCounts& calls, const Places& places, const std::vector<std::string>& ignore);

  /// Whether a mark that is not ignored was in flight or unordered, or there may have been one.
  [[nodiscard]] bool fails_strict() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] cli::Json json(int exit_status) const;

  /// Whether GPU work may have gone unseen.
  [[nodiscard]] bool blind() const { return !warnings_.empty(); }

 private:
  void add_marks(const CallCounts& calls, const std::vector<std::string>& ignore);
  [[nodiscard]] std::string verdict(const Site<MarkCounts>& site) const;
  [[nodiscard]] std::size_t flagged() const;
  [[nodiscard]] std::string headline() const;
  [[nodiscard]] std::string what_was_missed(const Fault& fault) const;
  [[nodiscard]] std::string fix(const Fault& fault) const;

  const Places& places_;
  bool gpu_seen_;
  std::vector<std::string> warnings_;
  std::vector<std::string> unused_ignores_;
  std::vector<Site<MarkCounts>> marks_;
  std::vector<Site<SyncCounts>> syncs_;
};

}  // namespace yoke::watch
