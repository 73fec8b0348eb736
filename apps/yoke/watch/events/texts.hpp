// The names and stacks of events, each kept once however often it comes.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "watch/events/event.hpp"

namespace yoke::watch {

class Texts {
 public:
  Texts() { id_of({}); }
  Texts(const Texts&) = delete;
  Texts& operator=(const Texts&) = delete;

  TextId id_of(const std::string& text) {
    const auto [entry, added] = ids_.try_emplace(text, static_cast<TextId>(texts_.size()));
    if (added) texts_.push_back(&entry->first);
    return entry->second;
  }

  [[nodiscard]] std::optional<TextId> find(const std::string& text) const {
    const auto found = ids_.find(text);
    return found != ids_.end() ? std::optional(found->second) : std::nullopt;
  }

  const std::string& operator[](TextId id) const { return *texts_.at(id); }

 private:
  std::unordered_map<std::string, TextId> ids_;
  std::vector<const std::string*> texts_;
};

}  // namespace yoke::watch
