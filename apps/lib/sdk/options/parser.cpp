#include "sdk/options/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>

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

void declare(CLI::App& app, const OptionGroup& group) {
  for (const plugin::Option& option : group.options) {
    if (!option.name.starts_with('-')) {
      throw InvalidArgument(fmt::format("the option '{}' must start with a dash", option.name));
    }
    for (const std::string& name : split(option.name, ',')) {
      if (app.get_option_no_throw(name) == nullptr) continue;
      throw InvalidArgument(fmt::format(
          "the command cannot have an option {} of its own, since that name is taken", name));
    }
    const std::string help = help_of(option);
    if (value_count(option) == 0) {
      app.add_flag(option.name, help)
          ->disable_flag_override()
          ->required(option.required && option.unless.empty())
          ->group(group.title);
      continue;
    }
    CLI::Option* const added =
        app.add_option(option.name, CLI::callback_t{}, help)
            ->type_size(value_count(option))
            ->type_name(value_count(option) == 1 ? "value" : "values")
            ->take_last()
            ->option_text(option.choices.empty() ? option.values
                                                 : fmt::to_string(fmt::join(option.choices, "|")))
            ->group(group.title);
    const CLI::Validator not_empty(
        [](const std::string& value) { return value.empty() ? "needs a value" : ""; }, "");
    const CLI::Validator check =
        option.choices.empty() ? not_empty : CLI::Validator(CLI::IsMember(option.choices));
    // By index, so that a value which a later one overrides is not checked.
    for (int index = 0; index < value_count(option); ++index) {
      added->check(check.application_index(index));
    }
    added->required(option.required && option.unless.empty());
  }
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

void collect(const CLI::App& app, const plugin::Option& option, plugin::Arguments& arguments) {
  const std::string key = first_name(option);
  if (!option.fallback.empty()) {
    arguments.set_fallback(
        key, value_count(option) > 1 ? split(option.fallback, ' ') : Words{option.fallback});
  }
  const Words& given = app.get_option(key)->results();
  const auto is_given = [&](const std::string& other) { return app.count(other) != 0; };
  if (given.empty() && option.required && std::ranges::none_of(option.unless, is_given)) {
    operands_among(app.remaining());
    throw InvalidArgument(
        fmt::format("{} is required, or else {}", key, fmt::join(option.unless, " or ")));
  }
  if (given.empty()) return;
  if (std::ssize(given) < value_count(option)) throw InvalidArgument(key + " needs a value");
  arguments.set(key, {given.end() - value_count(option), given.end()});
}

/// CLI11 ends each usage line with the options, even one that has placed them itself.
std::string help_of(const CLI::App& app) {
  constexpr std::string_view options = " [OPTIONS]";
  std::string help = app.help();
  const std::size_t again = help.find(options, help.find(options) + 1);
  return again == std::string::npos ? help : help.erase(again, options.size());
}

Parsed read_words(CLI::App& app, std::vector<OptionGroup> groups, const Words& words) {
  for (const OptionGroup& group : groups) {
    if (!group.gives_way) give_way(groups, group.options);
  }
  try {
    app.allow_extras();
    for (const OptionGroup& group : groups) declare(app, group);
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.help = help_of(app)};
  } catch (const CLI::RequiredError& error) {
    operands_among(app.remaining());  // A mistyped name is the likelier cause.
    throw InvalidArgument(error.what());
  } catch (const CLI::Error& error) {
    throw InvalidArgument(error.what());
  }
  Parsed parsed{.operands = app.remaining()};
  for (const OptionGroup& group : groups) {
    for (const plugin::Option& option : group.options) {
      collect(app, option, group.gives_way ? parsed.giving_way : parsed.arguments);
      if (option.file != plugin::FileUse::none && parsed.arguments.has(first_name(option))) {
        (option.file == plugin::FileUse::read ? parsed.files_read : parsed.files_written)
            .push_back(first_name(option));
      }
      parsed.every_value[first_name(option)] = app.get_option(first_name(option))->results();
    }
  }
  return parsed;
}

}  // namespace

void give_way(std::vector<OptionGroup>& groups, const std::vector<plugin::Option>& own) {
  const auto is_taken = [&](const plugin::Option& common) {
    return std::ranges::any_of(own, [&](const plugin::Option& option) {
      return std::ranges::count(split(option.name, ','), common.name) != 0;
    });
  };
  for (OptionGroup& group : groups) {
    if (group.gives_way) std::erase_if(group.options, is_taken);
  }
}

Parsed parse(const Syntax& syntax, const Words& words) {
  CLI::App app(syntax.summary, syntax.usage);
  app.set_help_flag("-h,--help", "Show this help");
  Parsed parsed = read_words(app, syntax.groups, words);
  parsed.operands = operands_among(std::move(parsed.operands));
  return parsed;
}

Parsed skim(const std::vector<OptionGroup>& groups, const Words& words) {
  CLI::App app;
  app.set_help_flag();
  return read_words(app, groups, words);
}

std::string as_typed(const plugin::Option& option, const plugin::Arguments& arguments) {
  const std::string key = first_name(option);
  if (!arguments.has(key)) return option.fallback.empty() ? "" : key + ' ' + option.fallback;
  std::string text = key;
  for (int index = 0; index < value_count(option); ++index)
    text += ' ' + arguments.text(key, index);
  return text;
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
