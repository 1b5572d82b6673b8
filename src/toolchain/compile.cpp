#include "base/file.h"
#include "base/text.h"
#include "package_file/format.h"
#include "toolchain/commands.h"
#include "toolchain/output_names.h"
#include "toolchain/session.h"

namespace tegula::toolchain {

Result<Answer> compile_model(const Options& options, const CompileOptions& own, Format format) {
  TG_TRY(check_output_file(TG_OPTION("output"), own.output, OutputKind::kPackage, options));
  LayerErrors errors;
  TG_ASSIGN(const Package package, package_to_store(options, errors));
  note_fallbacks(package, options.listener);
  TG_ASSIGN(const std::vector<uint8_t> file, about(options.subject(), write_package(package)));
  TG_TRY(write_file(own.output, file));
  if (format == Format::kJson) {
    TG_ASSIGN(const std::string document, report::inspection(package, false, format));
    return Answer{options.quantizes ? with_errors(document, errors) : document};
  }
  return Answer{fmt::format("{}wrote {}: {} layers, {} bytes\n",
                            options.quantizes ? error_table(errors) : "", own.output,
                            package.groups[0].graph.layers.size(), with_commas(file.size()))};
}

Result<Answer> inspect_model(const Options& options, const InspectOptions& own, Format format) {
  TG_ASSIGN(const Package package, open_package(options));
  TG_ASSIGN(std::string text,
            about(options.subject(), report::inspection(package, own.disassembles, format)));
  return Answer{std::move(text)};
}

}  // namespace tegula::toolchain
