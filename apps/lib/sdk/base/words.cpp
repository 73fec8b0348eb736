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

std::vector<plugin::Arguments> list_items(const plugin::Arguments& arguments,
                                          const std::string& option) {
  std::vector<plugin::Arguments> items;
  for (std::string& item : split(arguments.text(option), ',')) {
    item.erase(item.find_last_not_of(' ') + 1).erase(0, item.find_first_not_of(' '));
    items.emplace_back().set(option, {item});
  }
  return items;
}

}  // namespace yoke::cli
