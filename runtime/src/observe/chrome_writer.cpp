#include "yoke/detail/chrome_writer.hpp"

#include <ostream>

#include "observe/json.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

double microseconds(Clock::duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

void append_fields(JsonObject& object, ChromeWriter::Fields fields) {
  for (const auto& [key, value] : fields) {
    object.emplace_back(key, std::visit([](auto held) { return Json(held); }, value));
  }
}

}  // namespace

ChromeWriter::ChromeWriter(std::ostream& out, Clock::time_point origin)
    : out_(out), origin_(origin) {
  out_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
}

void ChromeWriter::metadata(Track track, std::string_view name, Fields args) {
  event(track, name, {{"ph", "M"}}, args);
}

void ChromeWriter::slice(Track track, std::string_view category, std::string_view name,
                         Clock::time_point begin, Clock::time_point end, Fields args) {
  event(track, name,
        {{"ph", "X"},
         {"cat", category},
         {"ts", microseconds(begin - origin_)},
         {"dur", microseconds(end - begin)}},
        args);
}

void ChromeWriter::instant(Track track, std::string_view category, std::string_view name,
                           Clock::time_point time, Fields args) {
  event(track, name,
        {{"ph", "i"}, {"s", "t"}, {"cat", category}, {"ts", microseconds(time - origin_)}}, args);
}

void ChromeWriter::close() {
  if (!(out_ << "\n]}\n" << std::flush)) throw Error("could not write the trace");
}

void ChromeWriter::event(Track track, std::string_view name, Fields fields, Fields args) {
  JsonObject all;
  JsonObject details;
  all.reserve(fields.size() + 4);
  details.reserve(args.size());
  append_fields(all, {{"name", name}, {"pid", track.process}});
  if (track.thread != 0) all.emplace_back("tid", track.thread);
  append_fields(all, fields);
  append_fields(details, args);
  all.emplace_back("args", std::move(details));
  out_ << std::exchange(separator_, ",\n") << json_text(Json(std::move(all)));
}

}  // namespace yoke::detail
