#include "sdk/options/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace yoke::cli {
namespace {

int value_count(const plugin::Option& option) {
  if (option.values.empty()) return option.choices.empty() ? 0 : 1;
  return 1 + static_cast<int>(std::ranges::count(option.values, ' '));
}

std::string first_name(const plugin::Option& option) {
  return option.name.substr(0, option.name.find(','));
}

std::string help_of(const plugin::Option& option) {
  if (option.required && !option.unless.empty()) {
    return fmt::format("{} (required, or else {})", option.help, fmt::join(option.unless, " or "));
  }
  if (option.required) return option.help + " (required)";
  if (option.fallback.empty()) return option.help;
  return fmt::format("{} (default {})", option.help, option.fallback);
}

CLI::Option* declare(CLI::App& app, const plugin::Option& option, const Words& names) {
  for (const std::string& name : names) {
    if (!name.starts_with('-')) {
      throw InvalidArgument(fmt::format("the option '{}' must start with a dash", name));
    }
    if (app.get_option_no_throw(name) == nullptr) continue;
    throw InvalidArgument(fmt::format(
        "the command cannot have an option {} of its own, since that name is taken", name));
  }
  const std::string all_names = fmt::to_string(fmt::join(names, ","));
  const std::string help = help_of(option);
  if (value_count(option) == 0) return app.add_flag(all_names, help)->disable_flag_override();
  CLI::Option* const added =
      app.add_option(all_names, CLI::callback_t{}, help)
          ->type_size(value_count(option))
          ->type_name(value_count(option) == 1 ? "value" : "values")
          ->take_last()
          ->option_text(option.choices.empty() ? option.values
                                               : fmt::to_string(fmt::join(option.choices, "|")));
  const CLI::Validator not_empty(
      [](const std::string& value) { return value.empty() ? "needs a value" : ""; }, "");
  const CLI::Validator check =
      option.choices.empty() ? not_empty : CLI::Validator(CLI::IsMember(option.choices));
  // By index, so that a value which a later one overrides is not checked.
  for (int index = 0; index < value_count(option); ++index) {
    added->check(check.application_index(index));
  }
  return added;
}

struct Declared {
  const plugin::Option& option;
  bool own;
  bool seen_by_command;
  const CLI::Option* typed;  ///< Null if the command has taken all its names.
};

std::vector<Declared> declare_all(CLI::App& app, const std::vector<OptionGroup>& groups) {
  std::set<std::string> own_names;
  for (const OptionGroup& group : groups) {
    if (!group.own) continue;
    for (const plugin::Option& option : group.options) {
      for (const std::string& name : split(option.name, ',')) own_names.insert(name);
    }
  }
  std::vector<Declared> all;
  for (const OptionGroup& group : groups) {
    const auto is_lost = [&](const std::string& name) {
      return !group.own && own_names.contains(name);
    };
    for (const plugin::Option& option : group.options) {
      Words names = split(option.name, ',');
      std::erase_if(names, is_lost);
      all.push_back({option, group.own, !is_lost(first_name(option)),
                     names.empty() ? nullptr : declare(app, option, names)->group(group.title)});
    }
  }
  return all;
}

// CLI11 would split a file name such as "[a,b]", so operands are what it has left over.
Words operands_among(Words rest) {
  const auto mark = std::ranges::find(rest, "--");
  for (auto word = rest.begin(); word != mark; ++word) {
    if (word->size() > 1 && word->starts_with('-')) {
      throw InvalidArgument(fmt::format("unknown option {}; --help lists the options", *word));
    }
  }
  if (mark != rest.end()) rest.erase(mark);
  return rest;
}

void collect(const plugin::Option& option, const Words& given, plugin::Arguments& arguments) {
  const std::string key = first_name(option);
  if (!option.fallback.empty()) {
    arguments.set_fallback(
        key, value_count(option) > 1 ? split(option.fallback, ' ') : Words{option.fallback});
  }
  if (given.empty()) return;
  const int count = value_count(option);
  if (count == 0) return arguments.set(key, {});
  if (std::ssize(given) % count != 0) throw InvalidArgument(key + " needs a value");
  for (auto at = given.begin(); at != given.end(); at += count)
    arguments.add(key, {at, at + count});
}

void refuse_absence(const CLI::App& app, const plugin::Option& option) {
  const auto is_given = [&](const std::string& other) { return app.count(other) != 0; };
  if (!option.required || std::ranges::any_of(option.unless, is_given)) return;
  throw InvalidArgument(fmt::format("{} is required{}{}", first_name(option),
                                    option.unless.empty() ? "" : ", or else ",
                                    fmt::join(option.unless, " or ")));
}

/// CLI11 ends each usage line with the options, even one that has placed them itself.
std::string help_of(const CLI::App& app) {
  constexpr std::string_view options = " [OPTIONS]";
  std::string help = app.help();
  const std::size_t again = help.find(options, help.find(options) + 1);
  return again == std::string::npos ? help : help.erase(again, options.size());
}

/// The option that `word` names, if any, and the value that is joined to it, as in --seed=1 or -oa.
std::pair<const plugin::Option*, std::string> option_in(const std::vector<OptionGroup>& groups,
                                                        const std::string& word) {
  const bool is_long = word.starts_with("--");
  const std::string name = word.substr(0, is_long ? word.find('=') : 2);
  for (const OptionGroup& group : groups) {
    for (const plugin::Option& option : group.options) {
      if (std::ranges::count(split(option.name, ','), name) == 0) continue;
      return {&option, word.substr(std::min(word.size(), name.size() + (is_long ? 1 : 0)))};
    }
  }
  return {};
}

}  // namespace

Parsed parse(const Syntax& syntax, const Words& words) try {
  CLI::App app(syntax.summary, syntax.usage);
  app.set_help_flag("-h,--help", "Show this help");
  app.allow_extras();
  const std::vector<Declared> declared = declare_all(app, syntax.groups);
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.help = help_of(app)};
  }
  // Before a missing option is refused, since a mistyped name is the likelier cause.
  Parsed parsed{.operands = operands_among(app.remaining())};
  for (const auto& [option, own, seen_by_command, typed] : declared) {
    const Words given = typed != nullptr ? typed->results() : Words{};
    if (given.empty()) refuse_absence(app, option);
    if (!own) collect(option, given, parsed.common);
    if (!seen_by_command) continue;
    collect(option, given, parsed.arguments);
    if (given.empty() || option.file == plugin::FileUse::none) continue;
    (option.file == plugin::FileUse::read      ? parsed.files_read
     : option.file == plugin::FileUse::written ? parsed.files_written
                                               : parsed.files_updated)
        .push_back(first_name(option));
  }
  return parsed;
} catch (const CLI::Error& error) {
  throw InvalidArgument(error.what());
}

// CLI11 would refuse a word that is right for a command's own option of the same name.
Parsed skim(const std::vector<OptionGroup>& groups, const Words& words) {
  Parsed parsed;
  const auto dashes = std::ranges::find(words, "--");
  for (auto word = words.begin(); word != dashes; ++word) {
    auto [option, value] = option_in(groups, *word);
    // A short flag may have another option joined to it, as in -vo.
    while (option != nullptr && value_count(*option) == 0 && !value.empty()) {
      std::tie(option, value) = option_in(groups, '-' + value);
    }
    if (option == nullptr) parsed.operands.push_back(*word);
    if (option == nullptr || value_count(*option) == 0) continue;
    if (value.empty() && word + 1 != dashes && !word[1].starts_with("--")) value = *++word;
    if (!value.empty()) parsed.common.set(first_name(*option), {value});
  }
  return parsed;
}

std::string as_typed(const plugin::Option& option, const plugin::Arguments& arguments) {
  const std::string key = first_name(option);
  if (!arguments.has(key)) return option.fallback.empty() ? "" : key + ' ' + option.fallback;
  Words words;
  for (const plugin::Arguments& once : arguments.each(key)) {
    words.push_back(key);
    for (int index = 0; index < value_count(option); ++index)
      words.push_back(once.text(key, index));
  }
  return fmt::to_string(fmt::join(words, " "));
}

void refuse_operands(const Words& operands) {
  if (!operands.empty()) throw InvalidArgument("unexpected argument '" + operands.front() + "'");
}

void refuse_options(const plugin::Arguments& arguments, const Words& options,
                    const std::string& what) {
  for (const std::string& option : options) {
    if (arguments.has(option))
      throw InvalidArgument(fmt::format("{} does not apply to {}", option, what));
  }
}

}  // namespace yoke::cli
