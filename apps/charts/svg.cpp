#include "charts/svg.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "yoke/detail/text.hpp"

namespace yoke::study {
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

std::string_view colour::series(std::size_t index) {
  constexpr std::array<std::string_view, 8> palette{"#0072b2", "#009e73", "#d55e00", "#cc79a7",
                                                    "#e69f00", "#56b4e9", "#3e4c59", "#9aa5b1"};
  return palette.at(index % palette.size());
}

std::size_t letters(std::string_view text) {
  return std::ranges::count_if(
      text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; });
}

double text_width(std::string_view text, double font_size) {
  return static_cast<double>(letters(text)) * font_size * 0.58;
}

Svg::Svg(double width, double height, std::string_view title, std::string_view subtitle)
    : markup_(fmt::format(
          R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
          R"(viewBox="0 0 {0:.0f} {1:.0f}" font-family="Helvetica, Arial, sans-serif" role="img">)"
          "\n<title>{2}</title>\n",
          width, height, xml_text(title))) {
  const double room = width - 2 * margin;
  rect({0, 0, width, height}, colour::paper);
  text({margin, 26}, title, {.size = size_to_fit(title, 16, room * 0.9), .bold = true});
  text({margin, 47}, subtitle, {.size = size_to_fit(subtitle, 12, room), .colour = colour::muted});
}

void Svg::rect(Box box, std::string_view fill, double opacity) {
  markup_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}")",
                         box.left, box.top, box.right - box.left, box.bottom - box.top, fill);
  markup_ += opacity < 1 ? fmt::format(" opacity=\"{}\"/>\n", opacity) : "/>\n";
}

void Svg::line(Point from, Point to, Stroke stroke) { polyline(std::array{from, to}, stroke); }

void Svg::polyline(std::span<const Point> points, Stroke stroke) {
  markup_ += R"(<polyline points=")";
  for (const Point& point : points) markup_ += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  markup_ +=
      fmt::format(R"(" fill="none" stroke="{}" stroke-width="{}"{}/>)"
                  "\n",
                  stroke.colour, stroke.width, stroke.dashed ? R"( stroke-dasharray="5 4")" : "");
}

void Svg::dot(Point centre, double radius, std::string_view fill) {
  markup_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>)"
                         "\n",
                         centre.x, centre.y, radius, fill);
}

void Svg::text(Point at, std::string_view words, Font font) {
  constexpr std::array anchors{"start", "middle", "end"};
  // Not every renderer has dominant-baseline, so the baseline is moved by hand.
  markup_ +=
      fmt::format(R"(<text x="{:.1f}" y="{:.1f}" font-size="{:.3g}" text-anchor="{}" fill="{}")",
                  at.x, at.y + font.size * 0.35, font.size,
                  anchors.at(static_cast<std::size_t>(font.anchor)), font.colour);
  if (font.bold) markup_ += R"( font-weight="bold")";
  if (font.upright) markup_ += fmt::format(" transform=\"rotate(-90 {:.1f} {:.1f})\"", at.x, at.y);
  markup_ += '>' + xml_text(words) + "</text>\n";
}

}  // namespace yoke::study
