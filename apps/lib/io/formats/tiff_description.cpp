#include "io/formats/tiff_description.hpp"

#include <fmt/ranges.h>
#include <tiff.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "io/base/message.hpp"
#include "io/formats/text_rows.hpp"
#include "io/formats/tiff_tags.hpp"

namespace yoke::io {
namespace {

constexpr std::string_view shape_key = R"("shape": [)";
constexpr std::string_view truncated_flag = R"("truncated": true)";

bool is_imagej(std::string_view text) {
  return text.starts_with("ImageJ=") || text.starts_with("SCIFIO=");
}

bool is_ome(std::string_view text) {
  return text.find("<OME") != std::string_view::npos || text.find(":OME") != std::string_view::npos;
}

/// The part of `text` from `key` to `end`, without either. It is empty if there is no such key.
std::string_view value_after(std::string_view text, std::string_view key, char end) {
  const std::size_t at = text.find(key);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + key.size());
  return text.substr(0, text.find(end));
}

void set_value(std::string& text, std::string_view key, char end, const std::string& value) {
  const std::string_view old = value_after(text, key, end);
  if (!old.empty()) text.replace(old.data() - text.data(), old.size(), value);
}

/// Those of a list such as "4, 3". One that is absent or bad is 1.
std::vector<std::uint64_t> lengths_in(std::string_view list) {
  std::vector<std::uint64_t> lengths;
  for (const std::string_view cell : cells_of(list.substr(0, list.find('\r')), ',')) {
    lengths.push_back(std::max<std::uint64_t>(
        Scalar::parse(cell).value_or(1).to<std::uint64_t>().value_or(1), 1));
  }
  return lengths;
}

std::uint64_t product_of(std::span<const std::uint64_t> lengths) {
  return Layout{DType::u8, {lengths.begin(), lengths.end()}}.size();
}

std::vector<std::int64_t> cycling(std::uint64_t pages, std::uint64_t channels,
                                  std::uint64_t stride) {
  std::vector<std::int64_t> placed(channels > 1 ? pages : 0);
  for (std::uint64_t page = 0; page < placed.size(); ++page) {
    placed[page] = static_cast<std::int64_t>(page / stride % channels);
  }
  return placed;
}

pugi::xpath_node_set elements(pugi::xml_node under, std::string_view name) {
  return under.select_nodes(fmt::format(".//*[local-name()='{}']", name).c_str());
}

/// Places the pages of one OME image. Its TiffData elements say which planes are in which pages;
/// without any, it has the pages from `next` on.
void place_ome_planes(pugi::xml_node pixels, std::string_view file_id, std::uint64_t& next,
                      std::vector<std::int64_t>& placed) {
  const auto length = [](pugi::xml_attribute value) {
    return std::clamp(value.as_ullong(1), 1ULL, 1ULL << 20U);
  };
  // The samples of an RGB page count towards SizeC.
  const std::uint64_t samples =
      length(elements(pixels, "Channel").first().node().attribute("SamplesPerPixel"));
  const std::uint64_t channels =
      std::max<std::uint64_t>(length(pixels.attribute("SizeC")) / samples, 1);
  std::map<std::string, std::uint64_t> strides;
  std::uint64_t planes = 1;
  for (const char letter : std::string_view(pixels.attribute("DimensionOrder").value())) {
    const std::string axis(1, letter);
    if (std::string_view("CZT").find(letter) == std::string_view::npos ||
        !strides.emplace(axis, planes).second)
      continue;
    planes *= letter == 'C' ? channels : length(pixels.attribute(("Size" + axis).c_str()));
  }
  if (strides.size() != 3) return;
  const auto place = [&](std::uint64_t page, std::uint64_t plane, std::uint64_t count) {
    for (; count != 0 && page < placed.size() && plane < planes; --count) {
      placed[page++] = static_cast<std::int64_t>(plane++ / strides["C"] % channels);
      next = page;
    }
  };
  const pugi::xpath_node_set stretches = elements(pixels, "TiffData");
  if (stretches.empty()) place(next, 0, planes);
  for (const pugi::xpath_node& stretch : stretches) {
    const pugi::xml_node data = stretch.node();
    const std::string_view id = elements(data, "UUID").first().node().child_value();
    if (!id.empty() && !file_id.empty() && id != file_id) continue;
    std::uint64_t plane = 0;
    for (const auto& [axis, stride] : strides)
      plane += stride * data.attribute(("First" + axis).c_str()).as_ullong();
    const pugi::xml_attribute page = data.attribute("IFD");
    const std::uint64_t count = data.attribute("NumPlanes").as_ullong(page.empty() ? planes : 1);
    place(page.as_ullong(), plane, data.attribute("PlaneCount").as_ullong(count));
  }
}

std::string resized_ome(const std::string& text, std::uint64_t rows, std::uint64_t cols, bool moved,
                        Metadata& metadata) {
  pugi::xml_document ome;
  if (!ome.load_string(text.c_str(), pugi::parse_full | pugi::parse_ws_pcdata) ||
      elements(ome, "Pixels").empty()) {
    metadata.lose("its OME description");
    return "";
  }
  for (const pugi::xpath_node& pixels : elements(ome, "Pixels")) {
    pixels.node().attribute("SizeX").set_value(static_cast<unsigned long long>(cols));
    pixels.node().attribute("SizeY").set_value(static_cast<unsigned long long>(rows));
  }
  for (const char* const name : {"ROIRef", "ROI"}) {
    for (const pugi::xpath_node& region : moved ? elements(ome, name) : pugi::xpath_node_set()) {
      metadata.lose("its regions of interest");
      region.parent().remove_child(region.node());
    }
  }
  std::ostringstream resized;
  ome.save(resized, "", pugi::format_raw | pugi::format_no_declaration);
  return resized.str();
}

/// The leading axes of tifffile's shape that make up `pages`; none if they do not.
std::optional<std::vector<std::uint64_t>> page_axes(std::string_view text, std::uint64_t pages) {
  std::vector<std::uint64_t> shape = lengths_in(value_after(text, shape_key, ']'));
  for (shape.resize(std::max<std::size_t>(shape.size(), 2) - 2); product_of(shape) != pages;
       shape.pop_back()) {
    if (shape.empty()) return std::nullopt;
  }
  return shape;
}

/// The origin is in pixels, and 0 where it is not given.
void shift_imagej_origin(std::string& text, const std::string& key, std::int64_t shift) {
  if (shift == 0) return;
  if (text.find(key) == std::string::npos)
    text.insert(std::min(text.find('\n'), text.size()), key + "0");
  const double origin =
      Scalar::parse(value_after(text, key, '\n')).value_or(0).to<double>().value_or(0);
  set_value(text, key, '\n', Scalar(origin + static_cast<double>(shift)).text());
}

}  // namespace

std::uint64_t described_run(const std::string& description,
                            const std::function<std::uint64_t()>& page_size) {
  if (description.starts_with("ImageJ="))
    return lengths_in(value_after(description, "\nimages=", '\n'))[0];
  if (description.find(truncated_flag) == std::string::npos) return 1;
  return product_of(lengths_in(value_after(description, shape_key, ']'))) / page_size();
}

std::vector<std::int64_t> page_channels(const std::string& description, std::uint64_t pages) {
  if (is_imagej(description)) {
    // ImageJ's order is always channels, then slices, then frames.
    return cycling(pages, lengths_in(value_after(description, "\nchannels=", '\n'))[0], 1);
  }
  if (is_ome(description)) {
    std::vector<std::int64_t> placed(pages, -1);
    pugi::xml_document ome;
    if (!ome.load_string(description.c_str())) return placed;
    std::uint64_t next = 0;
    for (const pugi::xpath_node& pixels : elements(ome, "Pixels")) {
      place_ome_planes(pixels.node(), ome.document_element().attribute("UUID").value(), next,
                       placed);
    }
    return placed;
  }
  const std::size_t axis = value_after(description, R"("axes": ")", '"').find('C');
  if (axis == std::string_view::npos) return {};
  const auto axes = page_axes(description, pages);
  if (!axes || axis >= axes->size()) return {};
  return cycling(pages, (*axes)[axis], product_of(std::span(*axes).subspan(axis + 1)));
}

void describe_as_plain_stack(Metadata& metadata) {
  for (TiffTags& tags : metadata.pages) {
    if (!tags.contains(TIFFTAG_IMAGEDESCRIPTION)) continue;
    std::string text = tags[TIFFTAG_IMAGEDESCRIPTION].text();
    if (is_imagej(text)) {
      const std::string before = text;
      for (const char* const key : {"\nchannels=", "\nframes="}) set_value(text, key, '\n', "1");
      if (text != before) metadata.lose("which of its pages are channels and frames");
      for (const char* const key : {"\nimages=", "\nslices="})
        set_value(text, key, '\n', std::to_string(metadata.pages.size()));
      tags[TIFFTAG_IMAGEDESCRIPTION] = TiffTag::of_text(text);
      drop_imagej_notes(tags, metadata);
    } else if (is_ome(text) || text.find(shape_key) != std::string::npos) {
      if (text.find(']') + 2 != text.size()) metadata.lose("its description");
      tags.erase(TIFFTAG_IMAGEDESCRIPTION);
    }
  }
}

void describe_resized(Metadata& metadata, const Layout& after, std::int64_t right,
                      std::int64_t down) {
  const std::span image = std::span(after.shape).last(after.channels ? 3 : 2);
  for (TiffTags& tags : metadata.pages) {
    if (!tags.contains(TIFFTAG_IMAGEDESCRIPTION)) continue;
    std::string text = tags[TIFFTAG_IMAGEDESCRIPTION].text();
    if (is_imagej(text)) {
      shift_imagej_origin(text, "\nxorigin=", right);
      shift_imagej_origin(text, "\nyorigin=", down);
    } else if (is_ome(text)) {
      text = resized_ome(text, image[0], image[1], right != 0 || down != 0, metadata);
    } else if (text.find(shape_key) != std::string::npos) {
      std::vector<std::uint64_t> shape = lengths_in(value_after(text, shape_key, ']'));
      shape.resize(shape.size() - std::min(shape.size(), image.size()));
      shape.insert(shape.end(), image.begin(), image.end());
      set_value(text, shape_key, ']', fmt::to_string(fmt::join(shape, ", ")));
      // The output has a directory for each page, and the channels of a pixel side by side.
      if (const std::size_t at = text.find(truncated_flag); at != std::string::npos) {
        text.replace(at + truncated_flag.size() - 4, 4, "false");
      }
      if (const std::size_t at = text.find("SYX\""); at != std::string::npos)
        text.replace(at, 3, "YXS");
    } else {
      continue;
    }
    tags[TIFFTAG_IMAGEDESCRIPTION] = TiffTag::of_text(text);
  }
}

}  // namespace yoke::io
