// Makes files for the tests, and reads them back.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "io/formats/input_file.hpp"

namespace yoke::io {

using Values = std::vector<double>;
using testing::HasSubstr;

/// A fixture with a folder of its own.
class FileTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }

  std::string save(const std::string& bytes, const std::string& name = "file") {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

 private:
  std::string folder_ = testing::TempDir() + "yoke-formats-XXXXXX";
};

inline std::string contents(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline Values values_of(View view) {
  Values values(view.size);
  dispatch(view.dtype, [&](auto zero) {
    const auto* const elements = static_cast<const decltype(zero)*>(view.data);
    for (std::size_t i = 0; i < view.size; ++i) values[i] = static_cast<double>(elements[i]);
  });
  return values;
}

/// 0, 1, 2 and so on, starting again at `period`.
inline Values counting(std::size_t size, std::size_t period = SIZE_MAX) {
  Values values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = static_cast<double>(i % period);
  return values;
}

inline std::string encode(const Values& values, DType dtype,
                          std::endian order = std::endian::little) {
  std::string bytes;
  dispatch(dtype, [&](auto zero) {
    for (const double value : values) {
      zero = static_cast<decltype(zero)>(value);
      bytes.append(reinterpret_cast<const char*>(&zero), sizeof zero);
      if (order != std::endian::native) std::reverse(bytes.end() - sizeof zero, bytes.end());
    }
  });
  return bytes;
}

/// Packs samples from the high bit down, as a row of a PNG or a TIFF is.
inline std::string pack_bits(const Values& samples, unsigned bits) {
  std::string bytes((samples.size() * bits + 7) / 8, '\0');
  for (std::size_t bit = 0; bit < samples.size() * bits; ++bit) {
    const unsigned set = static_cast<unsigned>(samples[bit / bits]) >> (bits - 1 - bit % bits) & 1U;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] | set << (7 - bit % 8));
  }
  return bytes;
}

inline std::string npy_with(const std::string& header, const std::string& payload = "",
                            char version = 1) {
  return std::string("\x93NUMPY") + version + '\0' +
         encode({static_cast<double>(header.size())}, version == 1 ? DType::u16 : DType::u32) +
         header + payload;
}

inline std::string npy_fields(const std::string& descr, const std::string& shape,
                              bool fortran = false) {
  return "{'descr': '" + descr + "', 'fortran_order': " + (fortran ? "True" : "False") +
         ", 'shape': (" + shape + "), }\n";
}

/// `layout` is as Layout::text gives it.
inline void expect_array(const std::string& path, const std::string& layout, const Values& values,
                         const ReadOptions& options = {}) {
  try {
    const HostArray array = InputFile(path, options).read();
    EXPECT_EQ(array.layout().text(), layout);
    EXPECT_EQ(values_of(array), values);
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
}

/// Why a file is refused when it is opened, which is before its elements get any memory.
inline std::string refusal(const std::string& path, const ReadOptions& options = {}) {
  try {
    return "accepted as " + InputFile(path, options).layout().text();
  } catch (const InvalidArgument& error) {
    return error.what();
  }
}

/// The same, for a fault that shows only when the elements are read.
inline std::string read_refusal(const std::string& path) {
  try {
    return "accepted as " + InputFile(path).read().layout().text();
  } catch (const InvalidArgument& error) {
    return error.what();
  }
}

}  // namespace yoke::io
