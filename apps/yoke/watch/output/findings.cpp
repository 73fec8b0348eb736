#include "watch/output/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "charts/table.hpp"
#include "sdk/base/terminal.hpp"

namespace yoke::watch {
namespace {

std::string time_text(Time time) { return charts::time_text(seconds(time)); }

std::string counted(std::uint64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// "at kernel.cu:12", or "after train.py:3".
std::string at(const Frame& frame) { return (frame.after ? "" : "at ") + frame.location(); }

/// Finds the site at the same place as `like`, whoever its callers are, or appends one.
template <class Counts>
Site<Counts>& site_for(std::vector<Site<Counts>>& sites, const Site<Counts>& like) {
  const auto found = std::ranges::find_if(sites, [&](const Site<Counts>& site) {
    return site.kind == like.kind && site.ignored == like.ignored &&
           site.frames[0].file == like.frames[0].file &&
           site.frames[0].location() == like.frames[0].location();
  });
  return found != sites.end() ? *found : sites.emplace_back(like);
}

bool is_named_by(const std::string& pattern, const Site<MarkCounts>& site) {
  const auto ends_path = [&](const std::string& path) {
    return path == pattern || path.ends_with('/' + pattern);
  };
  const Frame& own = site.frames[0];
  return pattern == site.kind || pattern == own.identifier() || ends_path(own.file) ||
         std::ranges::any_of(site.frames, [&](const Frame& frame) {
           return pattern == frame.location() ||
                  ends_path(fmt::format("{}:{}", frame.file, frame.line));
         });
}

std::string callers_text(const CallStack& frames) {
  constexpr std::size_t most = 3;
  std::string text;
  for (std::size_t index = 1; index < std::min(frames.size(), 1 + most); ++index) {
    if (frames[index].line == 0) continue;
    text += (text.empty() ? ", called from " : " < ") + frames[index].location();
  }
  return text;
}

template <class Counts>
cli::Json site_json(const Site<Counts>& site) {
  cli::Json callers = cli::Json::array();
  for (std::size_t index = 1; index < site.frames.size(); ++index) {
    callers.push_back(site.frames[index].location());
  }
  return {{"kind", site.kind},           {"location", site.frames[0].location()},
          {"file", site.frames[0].file}, {"function", site.frames[0].function},
          {"callers", callers},          {"calls", site.counts.calls}};
}

}  // namespace

Findings::Findings(const CallCounts& calls, const Places& places,
                   const std::vector<std::string>& ignore)
    : places_(places), gpu_seen_(calls.gpu_seen), unused_ignores_(ignore) {
  if (!calls.attached) {
    warnings_.emplace_back(
        "the probe was not loaded, as it is not into a statically linked or set-uid program");
  }
  for (const TextId cause : calls.blind) warnings_.push_back(places.text(cause));
  add_marks(calls, ignore);
  for (const auto& [call, counts] : calls.syncs) {
    site_for(syncs_, {places.text(call.second), places.of(call.first)}).counts.add(counts);
  }
}

void Findings::add_marks(const CallCounts& calls, const std::vector<std::string>& ignore) {
  for (const auto& [call, counts] : calls.marks) {
    Site<MarkCounts> like{places_.text(call.second), places_.of(call.first)};
    if (!like.kind.starts_with("m5_") && places_.in_library(call.first)) continue;
    for (const std::string& pattern : ignore) {
      if (!is_named_by(pattern, like)) continue;
      like.ignored = true;
      std::erase(unused_ignores_, pattern);
    }
    Site<MarkCounts>& site = site_for(marks_, like);
    site.counts.add(counts);
    if (site.counts.worst) site.frames = places_.of(site.counts.worst->mark.stack);
  }
}

std::size_t Findings::flagged() const {
  return std::ranges::count_if(
      marks_, [](const auto& site) { return !site.ignored && site.counts.unordered != 0; });
}

bool Findings::fails_strict() const { return flagged() != 0 || blind(); }

std::string Findings::verdict(const Site<MarkCounts>& site) const {
  if (site.ignored) return "ignored";
  if (site.counts.unordered == 0 && blind()) return "unknown";
  return gpu_seen_ || site.counts.unordered != 0 ? name(site.counts.verdict()) : "no GPU work";
}

std::string Findings::what_was_missed(const Fault& fault) const {
  const Event& work = fault.missed.sent;
  std::string text =
      fmt::format("{}, launched {}", places_.describe(work), at(places_.caller_of(work)));
  if (work.end == 0) return text + "; it may have been running, but has no times";
  if (fault.left() == 0) {
    return text + fmt::format(", which by luck had ended {} before",
                              time_text(fault.mark.time - work.end));
  }
  if (work.begin > fault.mark.time) {
    return text + fmt::format(", which had not begun and ended {} later", time_text(fault.left()));
  }
  return text + fmt::format(", with {} of its {} left", time_text(fault.left()),
                            time_text(work.end - work.begin));
}

std::string Findings::fix(const Fault& fault) const {
  if (is_side(fault.missed.sent.work)) return "first call Run::finish(), or dump at after-both";
  const std::string& clock = places_.text(fault.mark.name);
  const bool in_python = clock.starts_with("time.") || clock.starts_with("datetime.");
  const bool one_stream = fault.missed_streams == 1 && fault.missed.sent.stream > per_thread_stream;
  std::string text = one_stream ? "first call cudaStreamSynchronize on its stream"
                                : "first call cudaDeviceSynchronize()";
  if (in_python) text = "first call torch.cuda.synchronize(), or your library's equivalent";

  const std::optional<Event>& wait = *fault.missed.first_wait;
  if (!wait || wait->name == 0 || fault.missed_streams != 1) return text;
  const Frame place = places_.of(wait->stack)[0];
  if (place.after || place.file.empty()) return text;
  return text +
         fmt::format(", or put the mark after the {} {}{}", places_.text(wait->name), at(place),
                     wait->thread == fault.mark.thread ? "" : ", which another thread calls");
}

std::string Findings::headline() const {
  if (flagged() != 0) {
    return fmt::format("misplaced marks: {} of {}", flagged(), marks_.size());
  }
  if (blind()) return "no verdict";
  const auto unknown =
      std::ranges::count(marks_, "unknown", [&](auto& site) { return verdict(site); });
  if (unknown != 0)
    return fmt::format("no mark is known to be misplaced, but {} cannot be judged", unknown);
  if (marks_.empty()) return "the program's own code called no m5 operation and read no clock";
  return gpu_seen_ ? "no mark is misplaced" : "the program ran nothing on a GPU";
}

std::string Findings::text() const {
  std::string text;
  const auto line = [&](const std::string& words) { text += cli::shown(words) + '\n'; };
  for (const std::string& warning : warnings_) line("yoke watch: cannot see the GPU: " + warning);
  for (const std::string& pattern : unused_ignores_) {
    line("yoke watch: --ignore " + pattern + " names no mark");
  }
  line("yoke watch: " + headline());

  for (const auto& site : marks_) {
    const MarkCounts& counts = site.counts;
    const bool explained = counts.worst && !site.ignored;
    const std::string function = site.frames[0].identifier();
    line(fmt::format("  {:<11} {} {}{}{}: {}", verdict(site), site.kind, at(site.frames[0]),
                     site.frames[0].line == 0 && !function.empty() ? " in " + function : "",
                     explained ? callers_text(site.frames) : "", counted(counts.calls, "call")) +
         (explained
              ? fmt::format(", {} in flight, {} unordered", counts.in_flight, counts.unordered)
              : ""));
    if (counts.verdict() == Verdict::unknown && !site.ignored) {
      line("      the work had ended, but a wait for a future that is ready cannot be seen");
    }
    if (!explained) continue;
    line("      missed: " + what_was_missed(*counts.worst));
    line("      fix:    " + fix(*counts.worst));
  }
  if (syncs_.empty()) return text;

  charts::Table table{{"  sync", "calls", "needless", "waited", "where"}};
  for (const auto& site : syncs_) {
    table.push_back({"  " + site.kind, std::to_string(site.counts.calls),
                     std::to_string(site.counts.needless), time_text(site.counts.waited),
                     cli::shown(site.frames[0].location())});
  }
  return text + '\n' + charts::table_text(table, "<>>><");
}

cli::Json Findings::json(int exit_status) const {
  cli::Json sites = cli::Json::array();
  for (const auto& site : marks_) {
    cli::Json& entry = sites.emplace_back(site_json(site));
    entry["in_flight"] = site.counts.in_flight;
    entry["unordered"] = site.counts.unordered;
    entry["verdict"] = verdict(site);
    if (!site.counts.worst) continue;
    const Fault& fault = *site.counts.worst;
    const Event& work = fault.missed.sent;
    entry["missed"] = {
        {"work", places_.describe(work)},
        {"location", places_.caller_of(work).location()},
        {"seconds_left", work.end != 0 ? cli::Json(seconds(fault.left())) : cli::Json()},
        {"fix", fix(fault)}};
  }
  cli::Json syncs = cli::Json::array();
  for (const auto& site : syncs_) {
    cli::Json& entry = syncs.emplace_back(site_json(site));
    entry["needless"] = site.counts.needless;
    entry["seconds"] = seconds(site.counts.waited);
  }
  return {{"exit", exit_status},
          {"gpu_seen", gpu_seen_},
          {"blind", warnings_},
          {"sites", sites},
          {"syncs", syncs}};
}

}  // namespace yoke::watch
