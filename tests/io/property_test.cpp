#include <cstring>
#include <random>

#include "files.hpp"
#include "fuzz/property.hpp"
#include "io/write/result_file.hpp"

namespace yoke::io {
namespace {

class Property : public FileTest {
 protected:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::string pick(const std::vector<std::string>& choices) {
    return choices[below(choices.size())];
  }

  std::string mutated(std::string bytes) {
    for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
      const std::string piece = pick({"",
                                      "",
                                      {static_cast<char>(below(256))},
                                      std::to_string(below(10)),
                                      bytes.substr(below(bytes.size() + 1), below(8)),
                                      "4294967296"});
      bytes.replace(below(bytes.size() + 1), below(2) * std::max<std::size_t>(piece.size(), 1),
                    piece);
    }
    return bytes;
  }

  void expect_mutants_hold(Format format, const std::vector<std::string>& seeds) {
    constexpr int mutants = 3000;
    int accepted = 0;
    for (int mutant = 0; mutant < mutants; ++mutant) {
      const std::string bytes = mutated(pick(seeds));
      ASSERT_NO_THROW(accepted += check_parser(format, bytes) ? 1 : 0)
          << testing::PrintToString(bytes);
    }
    EXPECT_GT(accepted, mutants / 50);
    EXPECT_LT(accepted, mutants);
  }

 private:
  std::mt19937_64 random_{20240607};  // NOLINT(*-msc32-c, *-msc51-cpp, *-random-generator-seed)
};

TEST_F(Property, DamagedNpyIsReadOrRefused) {
  const std::string payload(48, '\x3c');
  expect_mutants_hold(Format::npy, {npy_with(npy_fields("<i4", "2, 3"), payload),
                                    npy_with(npy_fields(">f2", "2, 3, 4", true), payload, 2)});
}

TEST_F(Property, DamagedPgmIsReadOrRefused) {
  expect_mutants_hold(Format::pgm,
                      {"P5\n# note\n2 2\n4095\nabcdefgh", "P2 3 2 255\n1 2 3\n4 5 60\n"});
}

TEST_F(Property, DamagedTextIsReadOrRefused) {
  expect_mutants_hold(Format::text,
                      {"title\n\"a\",b\r\n1.5,-2\r\n3e2,\"4\"\r\n", "1,5;1.234,5\n3;4\n",
                       encode({0xfeff, '1', '\t', '2', '\n'}, DType::u16)});
}

TEST_F(Property, EveryDialectGivesTheSameTable) {
  for (int table = 0; table < 500; ++table) {
    const std::size_t rows = 1 + below(4);
    const std::size_t cols = 2 + below(4);
    const std::string separator = pick({",", ", ", ";", "\t", " ", "   ", "|"});
    const std::string quote = pick({"", "\""});
    const std::string mark = separator[0] == ',' && quote.empty() ? "." : pick({".", ","});
    const std::string line_end = pick({"\n", "\r\n", "\r", "\n\n"});

    std::ostringstream text;
    text << pick({"", "\xef\xbb\xbf"}) << pick({"", "Results, first run" + line_end});
    for (std::size_t col = 0, names = below(2) * cols; col < names; ++col) {
      text << quote << 'c' << col << quote << (col + 1 < cols ? separator : line_end);
    }
    Values values;
    for (std::size_t cell = 1; cell <= rows * cols; ++cell) {
      const std::size_t whole = below(3000);
      const bool negative = below(2) == 0;
      values.push_back((static_cast<double>(whole) + 0.25) * (negative ? -1 : 1));
      text << quote << (negative ? "-" : "") << whole << mark << "25" << quote
           << (cell % cols != 0 ? separator : line_end);
    }
    SCOPED_TRACE(text.str());
    expect_array(save(text.str(), std::to_string(table)), Layout{DType::f64, {rows, cols}}.text(),
                 values);
  }
}

TEST_F(Property, WhatIsWrittenReadsBackBitForBit) {
  for (const DType dtype : all_dtypes) {
    for (const char* const name : {"a.npy", "a.csv"}) {
      HostArray array({dtype, {1 + below(30), 1 + below(30)}});
      const std::span bytes(static_cast<char*>(array.view().data), array.layout().bytes());
      // With this bit clear, no float is a NaN, whose payload text cannot carry.
      for (char& byte : bytes) byte = static_cast<char>(below(256) & 0xefU);
      ResultFile(path(name)).write(array.layout(), array);
      const HostArray back = InputFile(path(name), {.dtype = dtype}).read();
      ASSERT_EQ(back.layout(), array.layout());
      EXPECT_EQ(std::memcmp(back.view().data, bytes.data(), bytes.size()), 0)
          << name << ", " << array.layout().text();
    }
  }
}

}  // namespace
}  // namespace yoke::io
