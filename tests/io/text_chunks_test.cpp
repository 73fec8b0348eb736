// A table is parsed in chunks, on several threads. Neither may change what is read or refused.
#include <cmath>
#include <random>

#include "files.hpp"
#include "io/formats/reader.hpp"
#include "io/formats/text_number.hpp"
#include "io/formats/text_usual.hpp"

namespace yoke::io {
namespace {

using testing::ElementsAre;

std::string times(std::size_t count, const std::string& text) {
  std::string all;
  while (count-- != 0) all += text;
  return all;
}

Values cycle(std::size_t count, const Values& values, const Values& then = {}) {
  Values all;
  while (count-- != 0) all.insert(all.end(), values.begin(), values.end());
  all.insert(all.end(), then.begin(), then.end());
  return all;
}

std::string in_utf16(const std::string& ascii) {
  return "\xff\xfe" + encode(Values(ascii.begin(), ascii.end()), DType::u16);
}

class Chunks : public FileTest {
 protected:
  /// Calls `check` with a way to open the text, for chunks that end everywhere.
  template <class Check>
  void for_each_cut(const std::string& text, ReadOptions options, Check check) {
    const Source source(save(text));
    options.masked = true;
    for (const std::size_t bytes : {4, 5, 6, 7, 11, 37, 130, 131, 257, 1000, 1 << 18}) {
      for (const unsigned threads : {1, 4}) {
        SCOPED_TRACE(testing::Message() << bytes << " bytes, " << threads << " threads");
        options.threads = threads;
        const auto kept = std::make_shared<KeptValues>(bytes % 2 == 0 ? 1 << 20 : 100);
        check([&] { return open_text(source, options, kept, bytes); });
      }
    }
  }

  void expect_table(const std::string& text, const std::string& layout, const Values& values,
                    const ReadOptions& options = {}, const std::vector<std::string>& lost = {}) {
    SCOPED_TRACE(text.substr(0, 60));
    for_each_cut(text, options, [&](auto open) {
      const std::unique_ptr<Reader> reader = open();
      HostArray array(reader->layout());
      reader->read_page(0, static_cast<std::byte*>(array.view().data));
      EXPECT_EQ(array.layout().text(), layout);
      EXPECT_EQ(values_of(array), values);
      EXPECT_EQ(reader->metadata().lost, lost);
    });
  }

  void expect_fault(const std::string& text, const std::string& cause,
                    const ReadOptions& options = {}) {
    for_each_cut(text, options, [&](auto open) {
      EXPECT_THAT(open, testing::ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
    });
  }
};

TEST_F(Chunks, EndAnywhereInAnySpelling) {
  for (const char* const end : {"\n", "\r\n", "\r"}) {
    for (const char* const row : {"1.5,-20", "1,5;-20", "1.5\t-20", "  1.5 \t -20 ",
                                  R"("1.5","-20")", "1.5, \"-20\",", "15e-1|-2e1"}) {
      const std::string text = times(40, std::string(row) + end);
      expect_table("\ufeff" + text, "40x2 f64", cycle(40, {1.5, -20}));
      expect_table(in_utf16(text), "40x2 f64", cycle(40, {1.5, -20}));
    }
  }
}

TEST_F(Chunks, EndWithinQuotesThatHoldWhatLooksLikeRows) {
  const std::string rows =
      "\"a\r\n9,9\r\n# 9,9\r\n\"\"b\",1\r\n5\" disk,2\r\n" + times(9, "\"c,9\",3\r\n");
  Values values{1, 2};
  values.resize(11, 3);
  expect_table("name,n\r\n" + times(8, rows), "88x1 i64", cycle(8, values), {.columns = {"n"}},
               {"its index or its other columns", "its empty rows"});
}

TEST_F(Chunks, EndAmongCommentsAndEmptyRows) {
  expect_table("a,b\n" + times(30, "1,2\n,\n# \"note\n,\n") + "3,4 # last\n,\n", "91x2 i64",
               cycle(30, {1, 2, 0, 0, 0, 0}, {3, 4}), {},
               {"the comments among its rows", "its empty rows"});
  expect_table(times(30, "1\t2\n\t\n") + "3\t4", "61x2 i64", cycle(30, {1, 2, 0, 0}, {3, 4}));
}

TEST_F(Chunks, ALateCellSetsTheTypeOrTheMark) {
  const std::string whole = times(200, "7\t-3\n");
  expect_table(whole + "0.5\t1\n", "201x2 f64", cycle(200, {7, -3}, {0.5, 1}));
  expect_table(whole + "0,5\t1\n", "201x2 f64", cycle(200, {7, -3}, {0.5, 1}));
  expect_table(whole + "007\t1\n", "201x2 i64", cycle(200, {7, -3}, {7, 1}), {},
               {"the leading zeros of its numbers"});
  expect_table("1,234\t1\n" + whole + "1,234,567\t1\n", "202x2 i64",
               cycle(1, {1234, 1}, cycle(200, {7, -3}, {1234567, 1})));
  expect_fault("1\t9007199254740993\n" + whole + "0.5\t1\n",
               "row 1, column 2: \"9007199254740993\" would be rounded");
  expect_fault(whole + "1,234\t1\n" + whole + "2,345\t1\n",
               "row 201, column 1: \"1,234\" is ambiguous");
}

TEST_F(Chunks, TheFirstFaultIsTheOneNamed) {
  const std::string rows = "a,b\r\n" + times(100, "1,2\r\n");
  const std::string more = times(100, "1,2\r\n") + "y,y\r\n";
  expect_fault(rows + "1,x\r\nx,2\r\n" + more, "row 102, column 2: \"x\" is not a number");
  expect_fault(rows + "1,2,3\r\n" + more, "row 102, column 3: the rows are ragged");
  expect_fault(rows + "1,256\r\n" + more, "row 102, column 2: \"256\" does not fit u8",
               {.dtype = DType::u8});
  expect_fault(rows + "1,\"2\r\n" + more, "row 102 opens a quote that never closes");
  // The bad unit comes after the rows that show how the table is written.
  const std::string head = times(1100, "1.5\n");
  const std::string bad("\0\xdc", 2);
  expect_fault(in_utf16(head + "x\n") + bad, "row 1101, column 1");
  expect_fault(in_utf16(head) + bad, "not valid UTF-16LE at byte 8802");
}

TEST_F(Chunks, ATotalIsFoundFarFromItsRows) {
  const std::string rows = "name,n\n" + times(100, "item,3\n");
  const ReadOptions options{.columns = {"n"}};
  expect_fault(rows + "Total,1\n" + times(30, "item,x\n"), "row 102 may be a total", options);
  expect_fault(rows + ",\nour total,300\n" + times(30, "item,3\n"), "row 103 may be a total",
               options);
  expect_fault(rows + ",300\n\n", "row 102 may be a total", options);
  expect_fault(rows + "All,3\n", "row 102 may be a total", options);
  expect_fault(rows + "#ff0000,3\n", "may be a comment or data", options);
  expect_table(rows + "our total,200\n,500\nitem,3\n", "103x1 i64", cycle(100, {3}, {200, 500, 3}),
               options, {"its index or its other columns"});
}

TEST(UsualNumbers, HaveTheBitsThatTheGeneralParserGives) {
  std::mt19937_64 random(1);  // NOLINT(*-random-generator-seed): a test must repeat.
  const auto digits = [&] { return std::to_string(random()).substr(0, 1 + random() % 12); };
  int usual = 0;
  for (int round = 0; round < 20000; ++round) {
    const char mark = round % 2 == 0 ? '.' : ',';
    std::string text = (random() % 2 == 0 ? "-" : "") + digits();
    if (random() % 4 != 0) text += mark + digits();
    if (random() % 4 == 0) text += "e-" + std::to_string(random() % 40);
    const CellValue quick = parse_usual(text, mark);
    if (quick.kind == CellValue::Kind::missing) continue;
    ++usual;
    const CellValue general(parse_number(text, mark).value().value);
    ASSERT_TRUE(quick.kind == general.kind && quick.bits == general.bits) << text;
  }
  EXPECT_GT(usual, 19000);
}

class Tables : public FileTest {
 protected:
  static Values load(const Dataset& data) {
    HostArray array(data.layout());
    data.load(array);
    return values_of(array);
  }
};

TEST_F(Tables, AreParsedOnceUnlessTheirValuesAreTooManyToKeep) {
  const std::vector paths{save("1\n2\n", "a.csv"), save("3\n", "b.csv")};
  const Dataset kept(paths, {.keep_bytes = 27});
  const Dataset dropped(paths, {.keep_bytes = 26});
  save("5\n6\n", "a.csv");
  EXPECT_THAT(load(kept), ElementsAre(1, 2, 3));
  EXPECT_THAT(load(dropped), ElementsAre(5, 6, 3));
  save("5\n\n\n", "a.csv");
  EXPECT_THAT([&] { load(dropped); },
              testing::ThrowsMessage<InvalidArgument>(HasSubstr("it changed")));
  save("0.5\n", "a.csv");
  EXPECT_THAT([&] { load(dropped); },
              testing::ThrowsMessage<InvalidArgument>(HasSubstr("does not fit i64")));
}

TEST_F(Tables, GiveOtherColumnsWithTypesAndGapsOfTheirOwn) {
  const std::vector paths{save("x,w,y\n1,0.5,2\n3,,4\n", "a.csv"),
                          save("w,x,y\n7.5,5,6\n", "b.csv")};
  for (const std::uint64_t keep : {0, 1000}) {
    const Dataset table(paths,
                        {.masked = true, .other_columns = {{"absent"}, {"W"}}, .keep_bytes = keep});
    EXPECT_EQ(table.layout().text(), "6 i64");
    EXPECT_EQ(load(table), (Values{1, 2, 3, 4, 5, 6}));
    EXPECT_FALSE(table.other_column(0));
    const Dataset weights = table.other_column(1).value();
    EXPECT_THAT(load(weights), ElementsAre(0.5, testing::IsNan(), 7.5));
    EXPECT_THAT(load(weights.validity()), ElementsAre(1, 0, 1));
  }
  EXPECT_THAT(refusal(save("w\n1\n"), {.other_columns = {{"w"}}}),
              HasSubstr("no column of samples beside \"w\""));
  EXPECT_THAT(refusal(save("x,w\n1,2\n3,a\n"), {.columns = {"x"}, .other_columns = {{"2"}}}),
              HasSubstr("row 3, column 2"));
}

}  // namespace
}  // namespace yoke::io
