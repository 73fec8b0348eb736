#include "charts/svg.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "yoke/detail/text.hpp"

namespace yoke::charts {
namespace {

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : detail::one_line(text)) {
    if (letter == '&') {
      escaped += "&amp;";
    } else if (letter == '<') {
      escaped += "&lt;";
    } else if (letter == '>') {
      escaped += "&gt;";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

/// The largest size, up to `wanted`, at which `text` fits in `room`.
double size_to_fit(std::string_view text, double wanted, double room) {
  return wanted * room / std::max(room, text_width(text, wanted));
}

}  // namespace

double text_width(std::string_view text, double font_size) {
  return static_cast<double>(text.size()) * font_size * 0.58;
}

Svg::Svg(double width, std::string_view title, std::string_view subtitle)
    : width_(width), title_(xml_text(title)) {
  const double room = width - 2 * margin;
  text({margin, 26}, title, {.size = size_to_fit(title, 16, room * 0.9), .bold = true});
  text({margin, 47}, subtitle, {.size = size_to_fit(subtitle, 12, room), .colour = colour::muted});
}

double Svg::legend(std::span<const LegendEntry> entries) {
  constexpr double line_height = 20;
  Point at{margin, 74};
  for (const LegendEntry& entry : entries) {
    const double wide = text_width(entry.name) + 36;
    if (at.x > margin && at.x + wide > width_ - margin) at = {margin, at.y + line_height};
    rect({at.x, at.y - 6, at.x + 12, at.y + 6}, entry.colour);
    text({at.x + 18, at.y}, entry.name);
    at.x += wide;
  }
  return at.y + line_height;
}

void Svg::rect(Rectangle box, std::string_view fill) {
  shapes_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)"
                         "\n",
                         box.left, box.top, box.right - box.left, box.bottom - box.top, fill);
}

void Svg::polyline(std::span<const Point> points, Stroke stroke) {
  shapes_ += R"(<polyline points=")";
  for (const Point& point : points) shapes_ += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  shapes_ +=
      fmt::format(R"(" fill="none" stroke="{}" stroke-width="{}"{}/>)"
                  "\n",
                  stroke.colour, stroke.width, stroke.dashed ? R"( stroke-dasharray="5 4")" : "");
}

void Svg::dot(Point centre, double radius, std::string_view fill) {
  shapes_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>)"
                         "\n",
                         centre.x, centre.y, radius, fill);
}

void Svg::text(Point at, std::string_view words, Font font) {
  // Not every renderer has dominant-baseline, so the baseline is moved by hand.
  shapes_ +=
      fmt::format(R"(<text x="{:.1f}" y="{:.1f}" font-size="{:.3g}" text-anchor="{}" fill="{}")",
                  at.x, at.y + font.size * 0.35, font.size, font.anchor, font.colour);
  if (font.bold) shapes_ += R"( font-weight="bold")";
  if (font.upright) shapes_ += fmt::format(" transform=\"rotate(-90 {:.1f} {:.1f})\"", at.x, at.y);
  shapes_ += '>' + xml_text(words) + "</text>\n";
}

std::string Svg::document(double height) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}"
 viewBox="0 0 {0:.0f} {1:.0f}" font-family="Helvetica, Arial, sans-serif" role="img">
<title>{2}</title>
<rect width="100%" height="100%" fill="white"/>
{3}</svg>
)",
      width_, height, title_, shapes_);
}

}  // namespace yoke::charts
