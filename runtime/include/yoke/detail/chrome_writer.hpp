// The Chrome trace event format, for Trace and for `yoke watch`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string_view>
#include <utility>
#include <variant>

#include "yoke/observer.hpp"

namespace yoke::detail {

/// Writes each event as it comes, so that the JSON of a whole trace is never in memory.
class ChromeWriter {
 public:
  /// A line of the viewer. Perfetto takes a thread's id as unique across processes, and 0 as none.
  struct Track {
    std::uint64_t process = 0;
    std::uint64_t thread = 0;
  };
  using Value = std::variant<bool, std::uint64_t, double, std::string_view>;
  using Fields = std::initializer_list<std::pair<std::string_view, Value>>;

  explicit ChromeWriter(std::ostream& out, Clock::time_point origin = {});

  /// `name` is such as "process_name" or "thread_sort_index".
  void metadata(Track track, std::string_view name, Fields args);
  void slice(Track track, std::string_view category, std::string_view name, Clock::time_point begin,
             Clock::time_point end, Fields args);
  void instant(Track track, std::string_view category, std::string_view name,
               Clock::time_point time, Fields args = {});
  /// Throws Error if any write has failed.
  void close();

 private:
  void event(Track track, std::string_view name, Fields fields, Fields args);

  std::ostream& out_;
  Clock::time_point origin_;
  const char* separator_ = "\n";
};

}  // namespace yoke::detail
