#include "api/boundary.h"
#include "api/source_options.h"
#include "package_file/format.h"
#include "toolchain/session.h"

namespace tegula::api {
namespace {

class SourceInMemory : public KeptSource {
 public:
  SourceInMemory(Bytes file, CompileRequest request)
      : file_(std::move(file)), request_(std::move(request)) {}

  Result<Package> compile_for(const std::vector<Shape>& inputs) const override {
    CompileRequest request = request_;
    request.shapes.assign(1, {});
    for (const Shape& shape : inputs) request.shapes[0].push_back({"", shape});
    return package_from(file_, request);
  }

  Status prove_independent_rows(const Package& package) const override {
    for (const ShapeGroup& group : package.groups) {
      TG_TRY(tegula::prove_independent_rows(file_, request_, group.graph));
    }
    return {};
  }

 private:
  Bytes file_;
  CompileRequest request_;
};

}  // namespace

Result<Opened> open_package(const ModelBytes& given, const tg_source& source,
                            const NpuTarget* npu) {
  const Bytes& file = given.content;
  TG_ASSIGN(const toolchain::Options options, options_from(source));
  TG_ASSIGN(CompileRequest request, toolchain::request_for(options));
  request.prefer(npu);
  request.may_import_again = false;
  if (given.is_own_copy) request.memory->constants.adopt(file);
  std::optional<DeclaredPorts> ports;
  Result<Package> compiled = package_from(file, request, &ports);
  request.may_import_again = true;
  if (ports && !ports->graph.outputs.empty()) {
    return Opened{{.groups = {{std::move(ports->graph)}}},
                  std::make_shared<SourceInMemory>(file, std::move(request)),
                  Unsized{compiled.error(), std::move(ports->size_names), ports->has_state}};
  }
  TG_ASSIGN(Package package, std::move(compiled));
  if (is_package(file.span()) || !package.groups[0].graph.has_free_batch) {
    return Opened{std::move(package)};
  }
  return Opened{std::move(package), std::make_shared<SourceInMemory>(file, std::move(request))};
}

}  // namespace tegula::api
