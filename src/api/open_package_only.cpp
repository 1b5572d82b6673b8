#include "api/boundary.h"
#include "package/format.h"

namespace tegula::api {

Result<Opened> open_package(const Bytes& file, const tg_source& source, const Target* /*npu*/) {
  constexpr const char* kRemedy = "run `tegula compile` first, or link libtegula";
  if (source.backends != nullptr || source.target != nullptr || source.shape_count != 0 ||
      source.numerics != nullptr || source.output_count != 0 || source.place_count != 0 ||
      source.signature != nullptr) {
    return fail(Cause::kBadArgument, "libtegula_run cannot compile; {}", kRemedy);
  }
  if (!is_package(file.span())) {
    return fail("it is not a tegula package, and libtegula_run runs nothing else; {}", kRemedy);
  }
  TG_ASSIGN(Package package, read_package(file));
  return Opened{std::move(package)};
}

}  // namespace tegula::api
