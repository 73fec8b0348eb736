#include "watch/output/trace_file.hpp"

#include <fmt/format.h>

#include <map>
#include <tuple>
#include <utility>

#include "sdk/run/json.hpp"

namespace yoke::watch {
namespace {

using cli::Json;

class TraceWriter {
 public:
  TraceWriter(io::OutputFile& file, const Places& places, bool blind)
      : file_(file), places_(places), blind_(blind) {}

  void add(const TraceFile::Step& step) {
    const Event& event = step.event;
    if (origin_ == 0) origin_ = event.time;
    if (event.kind == Kind::process_began) {
      emit({{"name", "process_name"},
            {"ph", "M"},
            {"pid", event.process},
            {"args", {{"name", places_.text(event.name)}}}});
    } else if (event.kind == Kind::mark) {
      const Call& call = call_of(event);
      if (event.hook == Hook::clock && call.in_library) return;
      const bool known = !blind_ || step.verdict != Verdict::clean;
      instant(event, "mark", places_.text(event.name),
              {{"location", call.location}, {"verdict", known ? name(step.verdict) : "unknown"}});
    } else if (event.kind == Kind::wait_ended) {
      slice(event, thread_row(event), "sync", places_.text(event.name), step.waited.since,
            event.time,
            {{"location", call_of(event).location}, {"needless", step.waited.needless}});
    } else if (event.kind == Kind::work_sent) {
      add_work(event, step.stream);
    } else {
      instant(event, "thread", event.kind == Kind::thread_began ? "thread began" : "thread ended",
              Json::object());
    }
  }

  void close() { file_.write(text_ + "]}\n"); }

 private:
  struct Call {
    std::string location;
    bool in_library = false;
  };

  void add_work(const Event& work, std::size_t stream) {
    const std::string what = places_.describe(work);
    const Json where{{"location", call_of(work).location}};
    instant(work, "launch", "launch " + what, where);
    if (work.end == 0) return;
    const bool is_copy = work.work == WorkKind::copy;
    slice(work, row(work, "stream", stream), is_copy ? "transfer" : "work", what, work.begin,
          work.end, where);
  }

  const Call& call_of(const Event& event) {
    const auto [entry, added] = calls_.try_emplace({event.stack, event.name});
    if (added) {
      const TextId kernel = event.kind == Kind::work_sent ? event.name : 0;
      entry->second = {places_.of(event.stack, kernel)[0].location(),
                       places_.in_library(event.stack)};
    }
    return entry->second;
  }

  /// Perfetto takes a row's id as unique across processes.
  std::size_t row(const Event& event, std::string_view kind, std::uint64_t key) {
    const auto [entry, added] = rows_.try_emplace({event.process, kind, key}, rows_.size() + 1);
    if (added) {
      const std::string title = fmt::format("{} {}", kind, row_counts_[{event.process, kind}]++);
      emit({{"name", "thread_name"},
            {"ph", "M"},
            {"pid", event.process},
            {"tid", entry->second},
            {"args", {{"name", title}}}});
    }
    return entry->second;
  }

  std::size_t thread_row(const Event& event) { return row(event, "thread", event.thread); }

  static double microseconds(Time from, Time to) {
    return static_cast<double>(static_cast<std::int64_t>(to - from)) / 1000;
  }

  void instant(const Event& event, const char* category, const std::string& title, Json details) {
    emit({{"name", title},
          {"ph", "i"},
          {"s", "t"},
          {"cat", category},
          {"pid", event.process},
          {"tid", thread_row(event)},
          {"ts", microseconds(origin_, event.time)},
          {"args", std::move(details)}});
  }

  void slice(const Event& event, std::size_t in_row, const char* category, const std::string& title,
             Time begin, Time end, Json details) {
    emit({{"name", title},
          {"ph", "X"},
          {"cat", category},
          {"pid", event.process},
          {"tid", in_row},
          {"ts", microseconds(origin_, begin)},
          {"dur", microseconds(begin, end)},
          {"args", std::move(details)}});
  }

  void emit(Json entry) {
    text_.append(std::exchange(separator_, ",")).append(cli::json_line(std::move(entry)));
    if (text_.size() > std::size_t{1} << 20) file_.write(std::exchange(text_, {}));
  }

  io::OutputFile& file_;
  const Places& places_;
  bool blind_;
  Time origin_ = 0;
  std::string text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
  const char* separator_ = "\n";
  std::map<std::pair<TextId, TextId>, Call> calls_;
  std::map<std::tuple<std::uint32_t, std::string_view, std::uint64_t>, std::size_t> rows_;
  std::map<std::pair<std::uint32_t, std::string_view>, std::size_t> row_counts_;
};

}  // namespace

void TraceFile::passed(const Event& event) {
  if (event.kind == Kind::process_began || event.kind == Kind::thread_began ||
      event.kind == Kind::thread_ended) {
    steps_.push({event});
  }
}

void TraceFile::write(const Places& places, bool blind) {
  TraceWriter writer(file_, places, blind);
  steps_.for_each([&](const Step& step) { writer.add(step); });
  writer.close();
  file_.commit();
}

}  // namespace yoke::watch
