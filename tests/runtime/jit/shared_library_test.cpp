#include "yoke/detail/shared_library.hpp"

#include <gmock/gmock.h>

#include "yoke/error.hpp"

namespace yoke {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(SharedLibrary, CallsAFunctionAndNamesAMissingOne) {
  const detail::SharedLibrary math("libm.so.6", "/nowhere");
  EXPECT_EQ(math.function<double(double)>("sqrt")(9), 3);
  EXPECT_THAT([&] { return math.function<void()>("no_such_function"); },
              ThrowsMessage<Error>(HasSubstr("no_such_function")));
}

TEST(SharedLibrary, NamesAMissingLibrary) {
  EXPECT_THAT([] { const detail::SharedLibrary missing("libyoke-absent.so", "/nowhere"); },
              ThrowsMessage<Error>(HasSubstr("cannot load libyoke-absent.so")));
}

}  // namespace
}  // namespace yoke
