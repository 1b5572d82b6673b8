#include "api/source_options.h"

#include "toolchain/settings.h"

namespace tegula::api {

Result<std::vector<std::string>> texts_of(const char* const* list, size_t count,
                                          std::string_view name) {
  std::vector<std::string> texts;
  for (size_t i = 0; i < count; ++i) {
    if (list == nullptr || list[i] == nullptr) {
      return fail(Cause::kBadArgument, "'{}[{}]' is null", name, i);
    }
    texts.emplace_back(list[i]);
  }
  return texts;
}

Result<toolchain::Options> options_from(const tg_source& source) {
  toolchain::Options options{source.path != nullptr ? source.path : ""};
  for (const auto& [name, value] : {std::pair{"backends", source.backends},
                                    {"target", source.target},
                                    {"numerics", source.numerics},
                                    {"signature", source.signature}}) {
    if (value != nullptr) TG_TRY(toolchain::apply_setting(options, name, value));
  }
  TG_ASSIGN(const auto shapes, texts_of(source.shapes, source.shape_count, "shapes"));
  // Unlike a repeated flag, each of these is a group whatever it names.
  for (const std::string& text : shapes) {
    toolchain::Options own;
    TG_TRY(toolchain::apply_setting(own, "shape", text));
    options.shapes.push_back(own.shapes[0]);
  }
  TG_ASSIGN(const auto places, texts_of(source.places, source.place_count, "places"));
  for (const std::string& text : places) TG_TRY(toolchain::apply_setting(options, "place", text));
  TG_ASSIGN(const auto ties, texts_of(source.states, source.state_count, "states"));
  for (const std::string& text : ties) TG_TRY(toolchain::apply_setting(options, "state", text));
  if (source.cache_limit != 0)
    TG_TRY(toolchain::apply_setting(options, "cache-limit", std::to_string(source.cache_limit)));
  options.keeps_last_position = source.last_position != 0;
  TG_ASSIGN(options.outputs, texts_of(source.outputs, source.output_count, "outputs"));
  return options;
}

}  // namespace tegula::api
