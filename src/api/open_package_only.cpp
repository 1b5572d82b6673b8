#include "api/boundary.h"
#include "package_file/format.h"

namespace tegula::api {

Result<Opened> open_model(const ModelBytes& given, const tg_source& source,
                          std::optional<int> /*device*/, const Loading& load) {
  constexpr const char* kRemedy = "run `tegula compile` first, or link libtegula";
  if (source.backends != nullptr || source.target != nullptr || source.shape_count != 0 ||
      source.numerics != nullptr || source.output_count != 0 || source.place_count != 0 ||
      source.signature != nullptr || source.state_count != 0 || source.cache_limit != 0 ||
      source.last_position != 0) {
    return fail(Cause::kBadArgument, "libtegula_run cannot compile; {}", kRemedy);
  }
  if (!is_package(given.content.span())) {
    return fail("it is not a tegula package, and libtegula_run runs nothing else; {}", kRemedy);
  }
  ConstantPool pool;
  if (given.is_own_copy) pool.adopt(given.content);
  TG_ASSIGN(Package package, read_package(given.content, &pool));
  if (package.groups.empty()) {
    if (package.source->runs_in_stages)
      return fail(
          "its sizes or branches depend on its data, and libtegula_run runs only fixed shape "
          "groups; link libtegula");
    return fail(
        "its sizes are free, and libtegula_run runs only fixed shape groups; compile it with "
        "`--shape`, or link libtegula");
  }
  package.source.reset();
  TG_ASSIGN(auto model, load(std::move(package)));
  return Opened{std::move(model)};
}

}  // namespace tegula::api

namespace {

tg_status refuse_tool() {
  return tegula::api::guarded({}, []() -> tegula::Status {
    return tegula::fail(tegula::Cause::kBadArgument,
                        "libtegula_run cannot compile; link libtegula");
  });
}

}  // namespace

tg_status tg_compile(const tg_source* /*source*/, const tg_tool_options* /*options*/,
                     const char* /*path*/, tg_report** /*report*/) {
  return refuse_tool();
}

tg_status tg_evaluate(const tg_source* /*source*/, const tg_tool_options* /*options*/,
                      tg_report** /*report*/) {
  return refuse_tool();
}

tg_status tg_export(const tg_source* /*source*/, const tg_tool_options* /*options*/,
                    const char* /*path*/, tg_report** /*report*/) {
  return refuse_tool();
}

tg_status tg_verify(const tg_source* /*source*/, const tg_tool_options* /*options*/,
                    tg_report** /*report*/) {
  return refuse_tool();
}

tg_status tg_split(const tg_source* /*source*/, const tg_tool_options* /*options*/,
                   const char* /*folder*/, tg_report** /*report*/) {
  return refuse_tool();
}
