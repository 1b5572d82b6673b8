#include "base/file.h"
#include "base/text.h"
#include "package_file/format.h"
#include "toolchain/commands.h"
#include "toolchain/flexible_source.h"
#include "toolchain/output_names.h"
#include "toolchain/session.h"
#include "toolchain/source_weights.h"

namespace tegula::toolchain {

namespace {

// With no fixed program, the layers are those of one run on seeded inputs.
Result<Answer> inspect_flexible(Options options, const KeptSource& source, const Error& why,
                                Format format) {
  TG_ASSIGN(const DeclaredPorts ports, about(options.subject(), source.ports()));
  if (why.cause == Cause::kNeedsSizes) {
    options.listener.note("its layers are not shown: " + why.message);
    return Answer{report::inspection(ports, {}, format)};
  }
  options.may_run_in_stages = true;
  TG_ASSIGN(Session session, open_session(options));
  session.request.is_profiled = true;
  const Result<Profile> profile =
      session.run().and_then([&] { return session.profile(ProfileRows::kLayers); });
  options.listener.note((ports.cache ? "its cache grows" : "it runs in stages") +
                        (profile ? "; these are the layers of one run on random inputs"
                                 : ", and its layers are not shown, since random inputs fail: " +
                                       profile.error().message));
  return Answer{
      report::inspection(ports, profile ? profile->rows : std::vector<ProfileRow>(), format)};
}

}  // namespace

Result<Answer> compile_model(const Options& options, const CompileOptions& own, Format format) {
  TG_TRY(check_output_file(TG_OPTION("output"), own.output, OutputKind::kPackage, options));
  LayerErrors errors;
  TG_ASSIGN(const StoredModel stored, package_to_store(options, errors));
  const Package& package = stored.package;
  note_fallbacks(package, options.listener);
  TG_ASSIGN(const std::vector<uint8_t> file, about(options.subject(), write_package(package)));
  TG_TRY(write_file(own.output, file));
  if (stored.ports) {
    options.listener.note(
        fmt::format("{}, so it runs under libtegula and not libtegula_run{}",
                    stored.ports->cache              ? "its cache grows"
                    : package.source->runs_in_stages ? "its sizes or branches depend on its data"
                                                     : "its sizes stay free",
                    package.source->runs_in_stages ? "" : "; " TG_OPTION("shape") " fixes them"));
    if (format == Format::kJson) {
      const std::string document = report::inspection(*stored.ports, {}, format);
      return Answer{options.quantizes() ? with_errors(document, errors) : document};
    }
    return Answer{fmt::format("{}wrote {}: {} bytes\n",
                              options.quantizes() ? error_table(errors) : "", own.output,
                              with_commas(file.size()))};
  }
  if (format == Format::kJson) {
    TG_ASSIGN(const std::string document, report::inspection(package, false, format));
    return Answer{options.quantizes() ? with_errors(document, errors) : document};
  }
  return Answer{fmt::format("{}wrote {}: {} layers, {} bytes\n",
                            options.quantizes() ? error_table(errors) : "", own.output,
                            package.groups[0].graph.layers.size(), with_commas(file.size()))};
}

Result<Answer> inspect_model(const Options& given, const InspectOptions& own, Format format) {
  TG_ASSIGN(const Options options, with_source_quantized(given));
  TG_ASSIGN(const CompileRequest request, request_for(options));
  std::optional<KeptSource> source;
  const Result<Package> package = package_from(*options.model_bytes, request, &source);
  if (!package && source && is_flexible(package.error()) && !options.quantizes())
    return inspect_flexible(options, *source, package.error(), format);
  if (!package) return about(options.subject(), Result<Answer>(tl::unexpected(package.error())));
  note_effects_of_options(*package, options);
  TG_ASSIGN(std::string text,
            about(options.subject(), report::inspection(*package, own.disassembles, format)));
  return Answer{std::move(text)};
}

}  // namespace tegula::toolchain
