#include "sdk/base/words.hpp"

namespace yoke::cli {

Words split(const std::string& list, char separator) {
  Words items(1);
  for (const char letter : list) {
    if (letter == separator) {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
  }
  return items;
}

}  // namespace yoke::cli
