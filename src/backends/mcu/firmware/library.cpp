#include "backends/mcu/firmware/library.h"

#include "base/text.h"
#include "base/version.h"

namespace tegula::aot {
namespace {

// In each, {0} is the model's name, and {1} the release's number.
constexpr std::pair<const char*, std::string_view> kDescriptions[] = {
    {"CMakeLists.txt",
     R"(# As an ESP-IDF component, a Zephyr module, or a folder for add_subdirectory.
if(ESP_PLATFORM)
  idf_component_register(SRC_DIRS src {2}INCLUDE_DIRS src)
  return()
endif()
file(GLOB_RECURSE sources ${{CMAKE_CURRENT_LIST_DIR}}/src/*.c)
if(COMMAND zephyr_library_named)
  zephyr_library_named({0})
  zephyr_library_sources(${{sources}})
  zephyr_include_directories(src)
else()
  add_library({0} STATIC ${{sources}})
  target_include_directories({0} PUBLIC src)
endif()
)"},
    {"zephyr/module.yml", "name: {0}\nbuild:\n  cmake: .\n"},
    {"library.json", R"({{
  "name": "{0}",
  "version": "{1}",
  "description": "A model as freestanding C",
  "license": "Apache-2.0",
  "headers": "{0}.h"
}}
)"},
    {"library.properties", R"(name={0}
version={1}
author=tegula
maintainer=tegula
sentence=A model as freestanding C.
paragraph=
category=Data Processing
url=
architectures=*
includes={0}.h
)"}};

}  // namespace

void add_library(const SplitModel& model, Files& files) {
  Files library;
  std::string code = files.at(model.name + ".c");
  for (const auto& [name, text] : files) {
    if (name.starts_with("embedded/") || name == model.name + ".h")
      library["library/src/" + name] = text;
    // Arduino's builder takes only files with the endings that it knows.
    const std::string include = fmt::format("#include \"{}\"", name);
    if (!name.ends_with(".mem") || code.find(include) == std::string::npos) continue;
    const std::string header = fmt::format("{}_{}.h", model.name, name.substr(0, name.size() - 4));
    code = replaced(std::move(code), include, fmt::format("#include \"{}\"", header));
    library["library/src/" + header] =
        "/* The body of an initialiser. Weights keep the licence of their model. */\n" + text +
        "\n";
  }
  library[fmt::format("library/src/{}.c", model.name)] = std::move(code);
  const std::string_view release = build_version().substr(build_version().find(' ') + 1);
  for (const auto& [name, pattern] : kDescriptions)
    library[std::string("library/") + name] = fmt::format(
        fmt::runtime(pattern), model.name, release, model.uses_npu() ? "src/embedded " : "");
  files.merge(library);
}

void add_licence_lines(Files& files) {
  for (auto& [name, text] : files) {
    if (name.ends_with(".c") || name.ends_with(".h"))
      text.insert(0, "/* SPDX-License-Identifier: Apache-2.0 */\n");
  }
}

}  // namespace tegula::aot
