// Draws shapes and text into an SVG document. Coordinates are pixels from the top left.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace yoke::study {

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

namespace colour {
inline constexpr std::string_view ink = "#1f2933";
inline constexpr std::string_view muted = "#616e7c";
inline constexpr std::string_view grid = "#e4e7eb";
inline constexpr std::string_view paper = "#ffffff";
/// Colours that stay apart under the common kinds of colour blindness. They repeat after eight.
std::string_view series(std::size_t index);
}  // namespace colour

enum class Anchor : std::uint8_t { start, middle, end };

struct Font {
  double size = 12;
  Anchor anchor = Anchor::start;
  std::string_view colour = colour::ink;
  bool bold = false;
  bool upright = false;  ///< Turned to read from bottom to top.
};

struct Stroke {
  std::string_view colour = colour::ink;
  double width = 1;
  bool dashed = false;
};

class Svg {
 public:
  /// A white page, headed by the two lines.
  Svg(double width, double height, std::string_view title, std::string_view subtitle);

  static constexpr double margin = 20;
  static constexpr double heading_height = 64;

  void rect(Box box, std::string_view fill, double opacity = 1);
  void line(Point from, Point to, Stroke stroke = {});
  void polyline(std::span<const Point> points, Stroke stroke);
  void dot(Point centre, double radius, std::string_view fill);
  /// `at` is on the middle line of the letters. Whatever `words` holds stays text.
  void text(Point at, std::string_view words, Font font = {});

  [[nodiscard]] std::string document() const { return markup_ + "</svg>\n"; }

 private:
  std::string markup_;
};

/// The characters in UTF-8 text.
std::size_t letters(std::string_view text);
/// About how wide `text` is drawn. It errs on the wide side, since the viewer picks the font.
double text_width(std::string_view text, double font_size = Font{}.size);

}  // namespace yoke::study
