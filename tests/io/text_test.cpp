#include <cmath>

#include "files.hpp"

namespace yoke::io {
namespace {

class Text : public FileTest {
 protected:
  void expect_table(const std::string& text, const std::string& layout, const Values& values,
                    const ReadOptions& options = {}) {
    SCOPED_TRACE(text);
    expect_array(save(text, "table.CSV"), layout, values, options);
  }

  std::string fault(const std::string& text, const ReadOptions& options = {}) {
    return refusal(save(text, "table.csv"), options);
  }
};

TEST_F(Text, ReadsATableHoweverItWasSaved) {
  for (const char* const text : {
           "1.5,2,-3\n4,1234.5,6\n",
           "\ufeff1.5,2,-3\r\n4,1234.5,6\r\n\x1a",
           "1.5,2,-3\r4,1234.5,6",
           "1.5\t2\t-3\n4\t1234.5\t6\n",
           "  1.5   2\t-3 \n\t4 1234.5   6\n",
           "1.5, 2, -3,\n4,\t1234.5 , 6,\n,,,\n",
           ",1.5,2,-3\n,4,1234.5,6\n",
           "|1.5|2|-3|\n|4|1234.5|6|\n",
           "\"1.5\",\"2\",\"-3\"\n\"4\", \"1,234.5\",\"6\"\n",
           "\"1,5\",2,-3\n4,\"1234,5\",6\n",
           "1.5;2;-3\n4;1'234.5;6\n",
           "1,5;2;-3\n4;1.234,5;6\n",
           "1,5 2 -3\n4 1\u00a0234,5 6\n",
           "sep=;\na;b;c\n1,5;2;-3\n4;1234,5;6\n",
           "15e-1,+2,\u22123\n4.,1.2345D+03,6\n",
           "\n \n# a comment, with a \"quote\n1.5,2,-3\n\n#0,0,0\n4,1234.5,6\n\n",
           "Run 7; the 5\" disk, 2024\n\na,b,c\nm,s,kg\n1.5,2,-3\n4,1234.5,6\n",
           "Run 7\nx1 x2 x3\n1.5 2 -3\n4 1234.5 6\n",
           "Samples,2,\n\"a,\"\"b\"\"\",\"two\n3\nlines\",caf\xe9\n1.5,2,-3\n4,1234.5,6\n",
       }) {
    expect_table(text, "2x3 f64", {1.5, 2, -3, 4, 1234.5, 6});
  }
  expect_table("Run 7\nDay 2\na,b\n1,2\n", "1x2 i64", {1, 2});
  expect_table("1,2\n \t\n3,4\n", "2x2 i64", {1, 2, 3, 4});
  expect_table("Report\n\"\"\nlevel\n1\n", "1x1 i64", {1});
  expect_table("Samples,2\nx,y\n1,2\n", "1x2 i64", {1, 2});
  expect_table("Run 7\n\nheight in m\n1\n2\n", "2x1 i64", {1, 2});
}

TEST_F(Text, ReadsUtf16AndUtf32) {
  const Values units{'a', 'b', 0x010a, '\r', '\n', '1', '\t', 0x2212, '2', '\r', '\n'};
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    for (const std::string& bytes :
         {encode({0xfeff}, DType::u16, order) + encode(units, DType::u16, order),
          encode({0xfeff}, DType::u32, order) + encode(units, DType::u32, order)}) {
      expect_array(save(bytes), "1x2 i64", {1, -2});
    }
  }
}

TEST_F(Text, RefusesABadUtf16UnitButNotOneThatABlockCuts) {
  const auto utf16 = [](const Values& units) {
    return encode({0xfeff}, DType::u16, std::endian::little) +
           encode(units, DType::u16, std::endian::little);
  };
  EXPECT_THAT(fault(utf16({'7', '\n', '1', 0xdc00, '2'})),
              HasSubstr("not valid UTF-16LE at byte 8"));

  // A block ends between the halves of a surrogate pair.
  Values units(32766, 'a');
  for (const double unit : Values{0xd83d, 0xde00, '\n', '7'}) units.push_back(unit);
  expect_array(save(utf16(units)), "1x1 i64", {7});
}

TEST_F(Text, KeepsEveryBitOfWholeNumbers) {
  const HostArray array = InputFile(save("9007199254740993,-9223372036854775808\n")).read();
  EXPECT_THAT(array.view().as<std::int64_t>(), testing::ElementsAre(9007199254740993, INT64_MIN));
  EXPECT_THAT(fault("1,9223372036854775808\n"),
              HasSubstr("column 2: \"9223372036854775808\" does not fit i64"));
  expect_table("0.5,9223372036854775808\n", "1x2 f64", {0.5, 0x1p63});
  for (const char* const text : {"0.5,9007199254740993\n", "-9007199254740993\nNA\n"}) {
    EXPECT_THAT(fault(text), HasSubstr("9007199254740993\" would be rounded"));
  }
  expect_table("0.5,9007199254740993\n", "1x2 f64", {0.5, 0x1p53}, {.dtype = DType::f64});
  expect_table("9007199254740992\nNA\n", "1 i64", {0x1p53}, {.skip_nodata = true});
  expect_table("1.0,-Inf\n", "1x2 f64", {1, -HUGE_VAL});
  EXPECT_TRUE(std::isnan(values_of(InputFile(save("NaN\n1\n")).read()).at(0)));
}

TEST_F(Text, ConvertsToTheTypeAskedFor) {
  expect_table("1,2.0\n", "1x2 i32", {1, 2}, {.dtype = DType::i32});
  EXPECT_THAT(fault("1,256\n", {.dtype = DType::u8}), HasSubstr("\"256\" does not fit u8"));
  EXPECT_THAT(fault("1,2.5\n", {.dtype = DType::i32}), HasSubstr("\"2.5\" does not fit i32"));
}

TEST_F(Text, GivesTheRowAndColumnOfAFault) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a,b\r\n\r\n1,2\r\n3,x\r\n", "row 4, column 2: \"x\" is not a number"},
      {"1,2,3\n4,5\n", "row 2, column 3: the rows are ragged"},
      {"1 2\n3 4 5\n", "row 2, column 3: the rows are ragged"},
      {"1,2\n#REF!,4\n", "row 2, column 1: \"#REF!\""},
      {"1,2\n3,1.#INF\n", "row 2, column 2"},
      {"1,5;2\n3.5;4\n", "row 2, column 1: \"3.5\" is not a number where the decimal mark is ','"},
      {"1\n\x1b[2J\n", "row 2, column 1: \"\\x1b[2J\""},
      {"1\n1e999\n", "row 2, column 1"},
      {"1,2\n3,\"4\n5,6\n", "row 2 opens a quote"},
      {"x,1,2\ny,3,4\n", "row 1, column 1: \"x\""},
      {"a,b\n", "no row of numbers"},
      {"\n\n", "no row of numbers"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(fault(text), HasSubstr(cause));
}

TEST_F(Text, NeverTakesABadFirstRowForAHeader) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1,x,3\n4,5,6\n", "row 1, column 2"},      {"a,b\nabout 1,2\n3,4\n", "row 2, column 1"},
      {"1,2,note\n4,5\n", "row 1, column 3"},     {"1kg,2kg\n3,4\n", "row 1, column 1"},
      {"#DIV/0!\n1\n", "row 1, column 1"},        {"3;40 // a; b\n4;41\n", "row 1, column 2"},
      {"height\ntall\n1\n", "row 2, column 1"},   {"\xef\xbc\x91\n2\n", "row 1, column 1"},
      {"a,b,c\n1,x\n4,5,6\n", "row 2, column 2"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(fault(text), HasSubstr(cause)) << text;
  EXPECT_THAT(fault("id,2024\n1,2\n"), HasSubstr("give --skip-rows 1"));
  expect_table("id,2024\n1,2\n", "1x2 i64", {1, 2}, {.skip_rows = 1});
}

TEST_F(Text, LeavesOutMissingValuesWhereverTheyAre) {
  for (const char* const text :
       {",1,\n2,,3\n", "NA,1,NA\n2,#N/A,3\n", "a,b\n,\n1,2\n3,\n", "a;b\n1;2\n;\n3;NULL\n;\n",
        "NA\tNA\n1\t2\n\t3\n", "x\n\"\"\n1\nNA\n2\n\"\"\n3\n", "1 NA\nNA 2\n3 NA # late\n"}) {
    expect_table(text, "3 i64", {1, 2, 3}, {.skip_nodata = true});
    EXPECT_EQ(InputFile(path("table.CSV"), {.skip_nodata = true}).remarks().ignored, 3) << text;
  }
  const Values kept = values_of(InputFile(save("1,\n3,4\n")).read());
  EXPECT_THAT(kept, testing::ElementsAre(1, testing::IsNan(), 3, 4));
  EXPECT_THAT(fault("1,\n3,4\n", {.dtype = DType::i32}),
              HasSubstr("missing value, which i32 cannot"));
}

TEST_F(Text, KeepsAFirstRowThatHasAComment) {
  for (const char* const text : {"3;40#warm-up; 5 min\n4;41\n", "3,40 # a, b\n4,41\n",
                                 "3 40 #a b\n4 41\n", "3\t40#a\tb\n4\t41\n"}) {
    expect_table(text, "2x2 i64", {3, 40, 4, 41});
  }
  expect_table("Lot 4 #2,5\nLot 5,7\n", "2x1 i64", {5, 7}, {.columns = {"2"}});
}

TEST_F(Text, AsksWhetherARowThatCountsIsAHeader) {
  for (const char* const text :
       {"0,1,2\n10,20,30\n", "Run A\n\n0 1 2\n5 6 7\n", "0\t1\n.5\t2\n", "0\n1.5\n2.5\n",
        "2020;2021\n5;6\n", "\"0\",\"1\"\n5,6\n", ",2020,2022\n0,1,2\n1,3,4\n", ",0.5,0.1\nx,1,2\n",
        "2019,2021,2023\n1.5,2.5,3.0\n", "600;500\n1,5;NA\n", "2020\n1.5\n"}) {
    EXPECT_THAT(fault(text), HasSubstr("may be a header or data")) << text;
  }
  expect_table("0,1\n5,6\n", "1x2 i64", {5, 6}, {.skip_rows = 1});
  expect_table("0,1\n5,6\n", "2x2 i64", {0, 1, 5, 6}, {.skip_rows = 0});
  expect_table("0,1\n2,3\n", "2x2 i64", {0, 1, 2, 3});
  expect_table("0,0\n0.5,0.25\n", "2x2 f64", {0, 0, 0.5, 0.25});
  expect_table("1,3\n0.5,2\n", "2x2 f64", {1, 3, 0.5, 2});
  expect_table("1.0,3.0\n0.5,2.5\n", "2x2 f64", {1, 3, 0.5, 2.5});
  expect_table("7\n0.5\n", "2x1 f64", {7, 0.5});
  expect_table("a,b\n0,1\n5,6\n", "2x2 i64", {0, 1, 5, 6});
}

TEST_F(Text, AsksWhereAMarkIsAmbiguous) {
  for (const char* const text : {"1,234\t5\n", "1.234;5\n", "\"1,234\",5\n", "2,5;1.234\n",
                                 "height\n1,5\n2,25\n", "1,5\n2,05\n"}) {
    EXPECT_THAT(fault(text),
                testing::ContainsRegex("row [12], column [12]: .* is ambiguous.*--decimal"))
        << text;
  }
  expect_table("1,234\t5\n", "1x2 f64", {1.234, 5}, {.decimal = ','});
  expect_table("1,234\t5\n", "1x2 i64", {1234, 5}, {.decimal = '.'});
  expect_table("height\n1,5\n2\n", "2x1 f64", {1.5, 2}, {.decimal = ','});
  expect_table("title\n1,5\n", "1x2 i64", {1, 5}, {.decimal = '.'});
  EXPECT_THAT(fault("1\n", {.decimal = 'x'}), HasSubstr("--decimal must be"));
}

TEST_F(Text, SettlesAMarkFromTheRestOfTheTable) {
  expect_table("1,5\n2,25\n", "2x2 i64", {1, 5, 2, 25});
  expect_table("1,234;5\n", "1x2 f64", {1.234, 5});
  expect_table("1.234;0.125\n", "1x2 f64", {1.234, 0.125});
  expect_table("1,234\t2,5\n", "1x2 f64", {1.234, 2.5});
  expect_table("1,234\t1,234,567\n", "1x2 i64", {1234, 1234567});
}

TEST_F(Text, CountsRowsAcrossBlocks) {
  // Rows of three bytes put a block's end between a CR and its LF.
  std::string text;
  for (int row = 0; row < 50000; ++row) text += "7\r\n";
  expect_array(save(text), "50000x1 i64", Values(50000, 7));
  EXPECT_THAT(fault(text + "x"), HasSubstr("row 50001, column 1"));
}

}  // namespace
}  // namespace yoke::io
