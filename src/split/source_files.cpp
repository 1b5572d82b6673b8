#include "split/source_files.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <vector>

#include "base/text.h"

namespace tegula::aot {
namespace {

struct SourceFile {
  std::string_view name;
  std::string_view text;
};

constexpr SourceFile kSourceFiles[] = {
#include "source_files.inc"
};

// Also makes each include relative to the file, so that a compiler needs no search path.
void add_includes_of(const std::string& name, Files& files) {
  std::string& text = files.at(name);
  const std::filesystem::path folder = std::filesystem::path("/" + name).parent_path();
  for (const SourceFile& file : kSourceFiles) {
    constexpr std::string_view kDirective = "#include \"";
    const std::string line = fmt::format("{}{}\"", kDirective, file.name);
    if (text.find(line) == std::string::npos) continue;
    const std::filesystem::path path = fmt::format("/{}", file.name);
    text = replaced(std::move(text), line,
                    fmt::format("{}{}\"", kDirective, path.lexically_relative(folder).string()));
    if (files.emplace(file.name, file.text).second) add_includes_of(std::string(file.name), files);
  }
}

}  // namespace

std::string_view source_file(std::string_view name) {
  const auto* file = std::ranges::find(kSourceFiles, name, &SourceFile::name);
  if (file == std::end(kSourceFiles)) throw std::logic_error(fmt::format("{} is missing", name));
  return file->text;
}

uint32_t hash_of_embedded_files() {
  uint64_t hash = 0;
  for (const SourceFile& file : kSourceFiles) {
    if (file.name.starts_with("embedded/")) hash ^= hash_bytes(as_bytes(file.text));
  }
  return static_cast<uint32_t>(hash);
}

void add_included_files(Files& files) {
  std::vector<std::string> names;
  for (const auto& file : files) names.push_back(file.first);
  for (const std::string& name : names) {
    if (name.ends_with(".c") || name.ends_with(".h")) add_includes_of(name, files);
  }
}

}  // namespace tegula::aot
