#include "api/boundary.h"
#include "compiler/source.h"
#include "package/format.h"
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

Result<CompileRequest> request_from(const tg_source& source, const Target* npu) {
  CompileRequest request{.files_read = std::make_shared<FilesRead>()};
  request.prefer(npu);
  if (source.path != nullptr) request.path = source.path;
  if (source.signature != nullptr) request.signature = source.signature;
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
  return request;
}

class SourceInMemory : public KeptSource {
 public:
  SourceInMemory(Bytes file, CompileRequest request)
      : file_(std::move(file)), request_(std::move(request)) {}

  Result<Package> compile_for(const std::vector<Shape>& inputs) const override {
    CompileRequest request = own_request();
    request.shapes.assign(1, {});
    for (const Shape& shape : inputs) request.shapes[0].push_back({"", shape});
    return package_from(file_, request);
  }

  Status prove_independent_rows(const Package& package) const override {
    const CompileRequest request = own_request();
    for (const ShapeGroup& group : package.groups) {
      TG_TRY(tegula::prove_independent_rows(file_, request, group.graph));
    }
    return {};
  }

 private:
  // Several threads may import at once, and an import may add to the list of files.
  CompileRequest own_request() const {
    CompileRequest request = request_;
    request.files_read = std::make_shared<FilesRead>(*request_.files_read);
    return request;
  }

  Bytes file_;
  CompileRequest request_;
};

}  // namespace

Result<Opened> open_package(const Bytes& file, const tg_source& source, const Target* npu) {
  TG_ASSIGN(CompileRequest request, request_from(source, npu));
  TG_ASSIGN(Package package, package_from(file, request));
  if (is_package(file.span()) || !package.groups[0].graph.has_free_batch) {
    return Opened{std::move(package)};
  }
  return Opened{std::move(package), std::make_shared<SourceInMemory>(file, std::move(request))};
}

}  // namespace tegula::api
