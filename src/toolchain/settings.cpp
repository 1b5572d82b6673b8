#include "toolchain/settings.h"

#include <algorithm>
#include <cmath>

#include "backends/registry/registry.h"
#include "base/text.h"
#include "compiler/state_ties.h"
#include "runtime/context.h"

namespace tegula::toolchain {
namespace {

struct Setting {
  std::function<Status(Options&, const std::string&)> apply;
  std::vector<std::string> words;
};

// `field(options)` gives where the value goes, and `parse(text)` a Result.
Setting parsed(auto field, auto parse) {
  return {[=](Options& options, const std::string& text) -> Status {
    TG_ASSIGN(field(options), parse(text));
    return {};
  }};
}

Result<std::string> as_it_is(const std::string& text) { return text; }

template <typename T>
Setting choice(auto field, const std::vector<std::pair<std::string, T>>& choices) {
  std::vector<std::string> words;
  for (const auto& each : choices) words.push_back(each.first);
  Setting setting = parsed(field, [=](const std::string& word) -> Result<T> {
    const size_t index = std::ranges::find(words, word) - words.begin();
    if (index < words.size()) return choices[index].second;
    return fail("'{}' is not one of {}", printable(word), join(words, ", "));
  });
  setting.words = std::move(words);
  return setting;
}

Setting switch_to(auto field, bool value) {
  return parsed(field, [=](const std::string& text) -> Result<bool> {
    if (text.empty()) return value;
    return fail("it takes no value");
  });
}

Result<std::vector<double>> parse_numbers(const std::string& list) {
  std::vector<double> numbers;
  for (const std::string& text : split(list, ',')) {
    char* end = nullptr;
    const double number = numbers.emplace_back(std::strtod(text.c_str(), &end));
    if (text.empty() || *end != '\0' || !std::isfinite(number)) {
      return fail("'{}' is not a number, or a list such as 123.7,116.3,103.5", printable(list));
    }
  }
  return numbers;
}

Result<std::vector<double>> parse_divisors(const std::string& list) {
  TG_ASSIGN(std::vector<double> numbers, parse_numbers(list));
  if (std::ranges::count(numbers, 0) > 0) return fail("pixels cannot be divided by 0");
  return numbers;
}

Result<double> parse_error_limit(const std::string& text) {
  return text == "inf" ? INFINITY : parse_amount(text, "%");
}

auto count_up_to(int most) {
  return [most](const std::string& text) -> Result<int> {
    const double count = parse_amount(text, "").value_or(0);
    if (count >= 1 && count <= most && count == std::floor(count)) return static_cast<int>(count);
    return fail("'{}' is not a count from 1 to {}", printable(text), most);
  };
}

std::vector<std::pair<std::string, const UsualPixels*>> pixel_choices() {
  std::vector<std::pair<std::string, const UsualPixels*>> choices;
  for (const UsualPixels& usual : usual_pixels()) choices.emplace_back(usual.name, &usual);
  return choices;
}

// Each of these gives a function from the options to where a value goes.
template <typename T>
auto own(T Options::*member) {
  return [=](Options& options) -> T& { return options.*member; };
}
template <typename T>
auto of_inputs(T InputOptions::*member) {
  return [=](Options& options) -> T& { return options.input_options.*member; };
}

template <typename T>
Setting repeated(std::vector<T> Options::*list, auto parse) {
  return {[=](Options& options, const std::string& text) -> Status {
    TG_ASSIGN(T item, parse(text));
    (options.*list).push_back(std::move(item));
    return {};
  }};
}

// Shapes that name other inputs than the last group's join that group.
Status add_shapes(Options& options, const std::string& text) {
  TG_ASSIGN(const ShapeSet shapes, parse_shapes(text));
  const auto is_new = [&](const NamedShape& own) {
    return !own.name.empty() &&
           std::ranges::none_of(options.shapes.back(), [&](const NamedShape& other) {
             return other.name.empty() || other.name == own.name;
           });
  };
  if (options.shapes.empty() || !std::ranges::all_of(shapes, is_new)) options.shapes.emplace_back();
  options.shapes.back().insert(options.shapes.back().end(), shapes.begin(), shapes.end());
  return {};
}

const std::map<std::string_view, Setting>& settings() {
  using Input = InputOptions;
  using quantize::Scheme;
  static const std::map<std::string_view, Setting> table = {
      {"backends", parsed(own(&Options::backends), backends_named)},
      {"place", repeated(&Options::pins, parse_pin)},
      {"target", parsed(own(&Options::target), as_it_is)},
      {"arena-limit", parsed(own(&Options::arena_limit), parse_bytes)},
      {"shape", {add_shapes}},
      {"numerics", parsed(own(&Options::numerics), numerics_named)},
      {"signature", parsed(own(&Options::signature), as_it_is)},
      {"state", repeated(&Options::ties, checked_tie)},
      {"cache-limit",
       parsed(own(&Options::cache_limit), count_up_to(DeclaredCache::kLargestLimit))},
      {"last-position", switch_to(own(&Options::keeps_last_position), true)},
      {"outputs", repeated(&Options::outputs, as_it_is)},
      {"io", choice<bool>(own(&Options::wants_int8_io), {{"model", false}, {"int8", true}})},
      {"quantize", choice<Scheme>(own(&Options::scheme), {{"int8", Scheme::kInt8},
                                                          {"int16", Scheme::kInt16},
                                                          {"dynamic", Scheme::kDynamic},
                                                          {"w8", Scheme::kWeights8},
                                                          {"w4", Scheme::kWeights4}})},
      {"keep-float", repeated(&Options::keep_float, as_it_is)},
      {"calibration", parsed(own(&Options::calibration), as_it_is)},
      {"max-error", parsed(own(&Options::max_error_percent), parse_error_limit)},
      {"threads", parsed(own(&Options::threads), count_up_to(kMaxThreads))},
      {"mean", parsed(of_inputs(&Input::mean), parse_numbers)},
      {"std", parsed(of_inputs(&Input::deviation), parse_divisors)},
      {"pixels", choice(of_inputs(&Input::usual), pixel_choices())},
      {"bgr", switch_to(of_inputs(&Input::bgr), true)},
      {"rgb", switch_to(of_inputs(&Input::bgr), false)},
      {"resize", choice<Resizing>(of_inputs(&Input::resize), {{"stretch", Resizing::kStretch},
                                                              {"pad", Resizing::kPad},
                                                              {"crop", Resizing::kCrop},
                                                              {"none", Resizing::kNone}})},
      {"layout", choice<Layout>(of_inputs(&Input::layout),
                                {{"nhwc", Layout::kNhwc}, {"nchw", Layout::kNchw}})},
      {"input-as", choice<Meaning>(of_inputs(&Input::meaning),
                                   {{"pixels", Meaning::kPixels}, {"raw", Meaning::kRaw}})},
      {"clip", switch_to(of_inputs(&Input::may_clip), true)},
  };
  return table;
}

}  // namespace

Status apply_setting(Options& options, std::string_view name, const std::string& value) {
  const auto setting = settings().find(name);
  if (setting == settings().end()) return fail(Cause::kBadArgument, "there is no such setting");
  return setting->second.apply(options, value).map_error([](Error error) {
    error.cause = Cause::kBadArgument;
    return error;
  });
}

std::vector<std::string> words_of_setting(std::string_view name) {
  return settings().at(name).words;
}

Status check_settings(const Options& options) {
  const InputOptions& input = options.input_options;
  const bool has_samples = options.has_samples();
  const std::pair<bool, std::string_view> faults[] = {
      {options.quantizes() && needs_samples(*options.scheme) && !has_samples,
       TG_OPTION("quantize") " needs samples, in " TG_OPTION("calibration")},
      {has_samples && !options.quantizes(),
       TG_OPTION("calibration") " needs " TG_OPTION("quantize")},
      {options.calibration && !options.samples.empty(), "give a folder or samples, and not both"},
      {options.max_error_percent && !options.quantizes(),
       TG_OPTION("max-error") " needs " TG_OPTION("quantize")},
      {options.max_error_percent && !has_samples,
       TG_OPTION("max-error") " needs samples, in " TG_OPTION("calibration")},
      {!options.keep_float.empty() && !options.quantizes(),
       TG_OPTION("keep-float") " needs " TG_OPTION("quantize")},
      {input.usual != nullptr && (!input.mean.empty() || !input.deviation.empty()),
       TG_OPTION("pixels") " excludes " TG_OPTION("mean") " and " TG_OPTION("std")}};
  for (const auto& [is_found, message] : faults) {
    if (is_found) return fail(Cause::kBadArgument, "{}", message);
  }
  return {};
}

Result<int64_t> parse_bytes(const std::string& text) {
  const size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit = replaced(text.substr(end), " ", "");
  for (char& letter : unit) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  const Result<double> count = parse_amount(text.substr(0, end), "");
  for (const auto& [letter, bits] :
       {std::pair<std::string, int>{"", 0}, {"k", 10}, {"m", 20}, {"g", 30}}) {
    if (count && (unit == letter || unit == letter + "b" || unit == letter + "ib"))
      return static_cast<int64_t>(std::min<double>(std::ldexp(*count, bits), UINT32_MAX));
  }
  return fail("'{}' is not a count of bytes, such as 49152 or 48K", printable(text));
}

Result<double> parse_amount(const std::string& text, std::string_view unit) {
  char* end = nullptr;
  const double amount = std::strtod(text.c_str(), &end);
  if (end != text.c_str() && (*end == '\0' || end == unit) && std::isfinite(amount) &&
      amount >= 0) {
    return amount;
  }
  return fail(Cause::kBadArgument, "'{}' is not a number from 0 up", printable(text));
}

}  // namespace tegula::toolchain
