// libtegula: a source model is compiled as it is loaded.

#include "api/boundary.h"
#include "api/source_options.h"
#include "package_file/format.h"
#include "toolchain/flexible_source.h"
#include "toolchain/session.h"

namespace tegula::api {

Result<Opened> open_model(const ModelBytes& given, const tg_source& source,
                          std::optional<int> device, const Loading& load) {
  TG_ASSIGN(const toolchain::Options options, options_from(source));
  TG_ASSIGN(CompileRequest request, toolchain::request_for(options));
  TG_ASSIGN(const Device* chosen, Device::at(device.value_or(0)));
  request.prefer(chosen->target());
  request.may_import_again = false;
  request.may_run_in_stages = true;
  if (given.is_own_copy) request.memory->constants.adopt(given.content);
  std::optional<KeptSource> kept;
  Result<Package> package = package_from(given.content, request, &kept);
  if (!package && !(kept && is_flexible(package.error()))) return tl::unexpected(package.error());

  Opened opened{.runs_in_stages = !package && package.error().cause == Cause::kNeedsValues};
  // A fixed program, where there can be one, tells the outputs' shapes.
  if (opened.runs_in_stages) {
    kept->request.may_import_again = true;
    kept->request.may_run_in_stages = false;
    package = kept->compile(kept->request.shapes);
  }
  if (package) {
    TG_ASSIGN(opened.fixed, load(std::move(*package)));
  }
  const auto stays_free = [&](const Graph& graph) {
    return graph.has_free_batch ||
           (request.shapes.empty() && (graph.has_free_sizes || is_package(given.content.span())));
  };
  if (kept && (!opened.fixed || opened.runs_in_stages || stays_free(opened.fixed->graph()))) {
    TG_ASSIGN(opened.flexible, toolchain::make_flexible(std::move(*kept), device, opened.fixed,
                                                        opened.runs_in_stages));
  }
  return opened;
}

}  // namespace tegula::api
