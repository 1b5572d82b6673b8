#include "api/boundary.h"
#include "compiler/source.h"
#include "target/target_file.h"

namespace tegula::api {
namespace {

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

}  // namespace

Result<Package> open_package(const Bytes& file, const tg_source& source, const Target* npu) {
  CompileRequest request;
  request.prefer(npu);
  if (source.path != nullptr) request.path = source.path;
  if (source.backends != nullptr) {
    TG_ASSIGN(request.backends, backends_named(source.backends));
  }
  if (source.target != nullptr) {
    TG_ASSIGN(request.target, find_target(source.target));
  }
  TG_ASSIGN(const auto shapes, texts_of(source.shapes, source.shape_count, "shapes"));
  for (const std::string& text : shapes) {
    TG_ASSIGN(request.shapes.emplace_back(), parse_shapes(text));
  }
  if (source.numerics != nullptr) {
    TG_ASSIGN(request.numerics, numerics_named(source.numerics));
  }
  TG_ASSIGN(request.outputs, texts_of(source.outputs, source.output_count, "outputs"));
  TG_ASSIGN(const auto places, texts_of(source.places, source.place_count, "places"));
  for (const std::string& text : places) {
    TG_ASSIGN(request.pins.emplace_back(), parse_pin(text));
  }
  return package_from(file, request);
}

}  // namespace tegula::api
