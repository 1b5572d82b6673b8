#include "base/option_names.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace tegula {
namespace {

// The options whose names differ by more than dashes and underscores.
struct Names {
  std::string_view name, flag, setting, keyword;
};
constexpr Names kIrregular[] = {{"input", "-i", "inputs", "input_feed"},
                                {"output", "-o", "path", "path"},
                                {"folder", "-o", "folder", "folder"},
                                {"place", "--place", "places", "place"},
                                {"shape", "--shape", "shapes", "shapes"}};

std::string spelled(std::string_view name, const std::string& value, Spelling spelling) {
  const Names* const own = std::ranges::find(kIrregular, name, &Names::name);
  const bool is_regular = own == std::end(kIrregular);
  const auto values = [&](std::string_view between) {
    return replaced(value, kBetweenOptionValues, between);
  };
  switch (spelling) {
    case Spelling::kFlags: {
      const std::string flag = is_regular ? fmt::format("--{}", name) : std::string(own->flag);
      if (name == "outputs" && !value.empty()) return fmt::format("{} '{}'", flag, values("' '"));
      return value.empty() ? flag : flag + " " + value;
    }
    case Spelling::kSettings:
      return fmt::format("'{}{}{}'", is_regular ? name : own->setting, value.empty() ? "" : "=",
                         values(", "));
    case Spelling::kKeywords: {
      const std::string keyword = replaced(std::string(is_regular ? name : own->keyword), "-", "_");
      if (value.empty()) return "`" + keyword + "`";
      if (name == "shape" || name == "outputs")
        return fmt::format(R"({}=["{}"])", keyword, values(R"(", ")"));
      const bool is_number = value.find_first_not_of("0123456789") == std::string::npos;
      return fmt::format("{0}={1}{2}{1}", keyword, is_number ? "" : "\"", value);
    }
  }
  return {};
}

}  // namespace

std::string spell_options(std::string_view message, Spelling spelling) {
  constexpr std::string_view kMarks = TG_OPTION("");
  constexpr std::string_view kOpen = kMarks.substr(0, kMarks.size() / 2);
  constexpr std::string_view kClose = kMarks.substr(kOpen.size());
  std::string text;
  for (size_t open = 0, close = 0;
       (open = message.find(kOpen)) != std::string_view::npos &&
       (close = message.find(kClose, open)) != std::string_view::npos;) {
    const std::string_view option =
        message.substr(open + kOpen.size(), close - open - kOpen.size());
    const size_t space = std::min(option.find(' '), option.size());
    text += message.substr(0, open);
    text += spelled(option.substr(0, space),
                    std::string(option.substr(std::min(space + 1, option.size()))), spelling);
    message.remove_prefix(close + kClose.size());
  }
  return text.append(message);
}

}  // namespace tegula
