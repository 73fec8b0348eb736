#include "io/formats/tiff_gdal.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <pugixml.hpp>
#include <sstream>

#include "io/base/message.hpp"
#include "io/formats/text_rows.hpp"

namespace yoke::io {
namespace {

/// GDAL takes either decimal mark, and MSVC's spellings such as -1.#IND and 1.#INF00.
std::optional<Scalar> gdal_number(std::string_view word) {
  std::string text = lower_case(word);
  std::ranges::replace(text, ',', '.');
  for (const char* const spelling : {"1.#qnan", "1.#snan", "1.#ind"}) {
    if (text.find(spelling) <= 1) return NAN;
  }
  if (text.find("1.#inf") <= 1) return text[0] == '-' ? -INFINITY : INFINITY;
  // The end of f64's range, rounded to 15 or 16 digits, lies just beyond it.
  if (text.find("1.7976931348623") <= 1 && text.ends_with("308"))
    return text[0] == '-' ? -DBL_MAX : DBL_MAX;
  return Scalar::parse(text);
}

}  // namespace

Nodata gdal_nodata(const TiffFile& file) {
  Nodata nodata{.by_gdal = true};
  const auto read = [&](std::string_view word) {
    const std::optional<Scalar> number = gdal_number(word);
    if (!number) nodata.fault = "its nodata value, " + excerpt(word) + ", is not a number";
    return number;
  };
  std::string text = file.tag(gdal_nodata_tag).text();
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  if (const Cells words = cells_of(text, ' '); !words.empty()) nodata.value = read(words[0]);

  text = file.tag(gdal_metadata_tag).text();
  pugi::xml_document items;
  if (text.find("NODATA_VALUES") == std::string::npos || !items.load_string(text.c_str()))
    return nodata;
  const char* const item =
      "/*/Item[@name='NODATA_VALUES' and not(@sample) and not(string(@domain))]";
  const Cells words = cells_of(items.select_node(item).node().child_value(), ' ');
  // GDAL ignores a list that does not have a value for each band.
  if (words.size() != file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)) return nodata;
  for (const std::string_view word : words) nodata.pixel.push_back(read(word).value_or(0));
  return nodata;
}

void move_georeference(TiffTags& tags, double right, double down, std::endian order) {
  const auto numbers = [&](std::uint16_t tag) {
    return tags.contains(tag) ? tags[tag].numbers(order) : std::vector<double>();
  };
  // A tie point is a column, a row and a height, and then the x, y and z that they lie at.
  std::vector<double> points = numbers(tie_points_tag);
  if (const std::vector<double> scale = numbers(pixel_scale_tag);
      points.size() == 6 && scale.size() >= 2 && scale[1] > 0) {
    points[3] -= right * scale[0];
    points[4] += down * scale[1];
  } else {
    for (std::size_t at = 0; at + 6 <= points.size(); at += 6) {
      points[at] += right;
      points[at + 1] += down;
    }
  }
  if (!points.empty()) tags[tie_points_tag] = TiffTag::of(points, order);
  if (std::vector<double> matrix = numbers(transformation_tag); matrix.size() == 16) {
    for (std::size_t row = 0; row < 12; row += 4)
      matrix[row + 3] -= right * matrix[row] + down * matrix[row + 1];
    tags[transformation_tag] = TiffTag::of(matrix, order);
  }
  // A sensor model starts with two errors, and then the row and the column of its centre.
  if (std::vector<double> model = numbers(rpc_tag); model.size() > 3) {
    model[2] += down;
    model[3] += right;
    tags[rpc_tag] = TiffTag::of(model, order);
  }
}

void drop_statistics(TiffTags& tags) {
  pugi::xml_document items;
  if (!tags.contains(gdal_metadata_tag) ||
      !items.load_string(tags[gdal_metadata_tag].text().c_str()))
    return;
  const pugi::xpath_node_set stale =
      items.select_nodes("/*/Item[starts-with(@name, 'STATISTICS_')]");
  if (stale.empty()) return;
  for (const pugi::xpath_node& item : stale) item.parent().remove_child(item.node());
  std::ostringstream text;
  items.save(text, "  ", pugi::format_indent | pugi::format_no_declaration);
  tags[gdal_metadata_tag] = TiffTag::of_text(text.str());
}

}  // namespace yoke::io
