// Takes the flags of CoreDLA's splitter, and hands over to `tegula split` beside it.
#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <map>
#include <unistd.h>

#include "base/program.h"
#include "base/text.h"

namespace tegula::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUsage = R"(Usage: dla_aot_splitter -cm MODEL [-i FILE] [OPTIONS]

Writes to the current folder what `tegula split` does. The blobs are for tegula's NPU, and do not
run on CoreDLA hardware.

  -cm MODEL          A .tgl package or a source model
  -i FILE            A picture, an array or raw bytes; of a folder, its first file. With several
                     inputs, FILE,FILE. Default: seeded random values
  -bgr, -nobgr       The model takes its channels as B, G, R, or as R, G, B
  -resize_type WORD  resize stretches a picture; pad_resize first pads it to a black square
  -bin_data          The files hold the inputs' stored values

Pixels are fed as 0 to 255, stretched and as R, G, B, unless the model or package says otherwise.

Accepted and not needed: -plugins FILE, -folding_option N, -fold_preprocessing,
-enable_early_access.
)";

// Whether each takes a value.
const std::map<std::string, bool, std::less<>>& known_flags() {
  static const std::map<std::string, bool, std::less<>> flags = {{"cm", true},
                                                                 {"i", true},
                                                                 {"resize_type", true},
                                                                 {"plugins", true},
                                                                 {"folding_option", true},
                                                                 {"bgr", false},
                                                                 {"bin_data", false},
                                                                 {"fold_preprocessing", false},
                                                                 {"enable_early_access", false},
                                                                 {"h", false},
                                                                 {"help", false}};
  return flags;
}

using Flags = std::map<std::string, std::string>;

bool is_on(const Flags& flags, const std::string& name) {
  return flags.contains(name) && flags.at(name) == "true";
}

Result<bool> truth_of(std::string value) {
  for (char& c : value) c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  for (const char* word : {"true", "t", "yes", "y", "1"}) {
    if (value == word) return true;
  }
  for (const char* word : {"false", "f", "no", "n", "0"}) {
    if (value == word) return false;
  }
  return fail("it is true or false, not '{}'", printable(value));
}

// As gflags reads them: one dash or two, a value after a space or `=`, and `no` before a switch to
// turn it off. A switch becomes "true" or "false".
Result<Flags> parse(std::span<char*> words) {
  Flags flags;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string word = words[i];
    const size_t dashes = word.starts_with("--") ? 2 : word.starts_with('-') ? 1 : 0;
    const size_t sign = word.find('=');
    const std::string name = word.substr(0, sign).substr(dashes);
    const bool is_negated = name.starts_with("no");
    const auto flag = known_flags().find(name.substr(is_negated ? 2 : 0));
    if (dashes == 0 || flag == known_flags().end() || (is_negated && flag->second))
      return fail("'{}' is not a flag", printable(word));
    std::string value = sign == std::string::npos ? "true" : word.substr(sign + 1);
    if (flag->second && sign == std::string::npos) {
      if (++i == words.size()) return fail("-{} needs a value", name);
      value = words[i];
    }
    if (!flag->second) {
      TG_ASSIGN(const bool is_true, about("-" + name, truth_of(value)));
      value = is_true && !is_negated ? "true" : "false";
    }
    flags[flag->first] = value;
  }
  return flags;
}

// A comma separates paths unless the whole is one.
std::vector<std::string> paths_in(const std::string& list) {
  std::error_code ignored;
  return fs::exists(list, ignored) ? std::vector{list} : split(list, ',');
}

Result<std::string> input_file(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return path;
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
    if (entry.is_regular_file(ignored) && !entry.path().filename().string().starts_with('.')) {
      files.push_back(entry.path());
    }
  }
  if (files.empty()) return fail("the folder {} has no file for -i", path);
  return std::ranges::min(files);
}

Result<std::vector<std::string>> split_arguments(Flags flags) {
  if (flags["cm"].empty()) return fail("-cm is required");
  if (paths_in(flags["cm"]).size() > 1) {
    return fail(
        "-cm lists several models, whose files would have the same names; split each in its own "
        "folder");
  }
  std::vector<std::string> arguments = {"tegula", "split", "--like-coredla"};
  if (const std::string& resizing = flags["resize_type"]; !resizing.empty()) {
    if (resizing != "resize" && resizing != "pad_resize") {
      return fail("-resize_type is resize or pad_resize, not '{}'", printable(resizing));
    }
    arguments.emplace_back(resizing == "resize" ? "--resize=stretch" : "--resize=pad");
  }
  if (!flags["i"].empty()) {
    for (const std::string& path : paths_in(flags["i"])) {
      TG_ASSIGN(const std::string file, input_file(path));
      arguments.push_back("--input=" + file);
    }
    if (is_on(flags, "bin_data")) {
      arguments.emplace_back("--input-as=raw");
    } else if (flags.contains("bgr")) {
      arguments.emplace_back(is_on(flags, "bgr") ? "--bgr" : "--rgb");
    }
  }
  // The last option takes one value, so the model is not mistaken for another.
  arguments.emplace_back("--output=.");
  arguments.push_back(flags["cm"].starts_with('-') ? "./" + flags["cm"] : flags["cm"]);
  return arguments;
}

Result<int> run(int argc, char** argv) {
  const Result<Flags> flags = parse({argv + 1, argv + argc});
  if (flags && (is_on(*flags, "h") || is_on(*flags, "help"))) {
    TG_TRY(print_output(kUsage));
    return 0;
  }
  Result<std::vector<std::string>> arguments = flags.and_then(split_arguments);
  if (!arguments) {
    print_message("error", arguments.error().message + "\nRun with -h for usage.");
    return kWrongUsage;
  }
  std::vector<char*> pointers;
  for (std::string& argument : *arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  const fs::path program = fs::read_symlink("/proc/self/exe").replace_filename("tegula");
  execv(program.c_str(), pointers.data());
  return fail("cannot run {}: {}", program.string(), std::generic_category().message(errno));
}

}  // namespace
}  // namespace tegula::cli

int main(int argc, char** argv) { return tegula::run_program(tegula::cli::run, argc, argv); }
