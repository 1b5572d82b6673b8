#include <dlfcn.h>

#include "api/boundary.h"
#include "api/source_options.h"
#include "base/text.h"
#include "toolchain/commands.h"
#include "toolchain/settings.h"

using namespace tegula;
using namespace tegula::api;
using toolchain::Answer;

namespace {

// Takes a setting that only one command has, and gives false for any other.
using OwnSettings = std::function<Result<bool>(std::string_view name, const std::string& value)>;

Result<std::vector<toolchain::InputData>> data_of(const tg_input_data* list, size_t count,
                                                  std::string_view name) {
  std::vector<toolchain::InputData> all;
  for (size_t i = 0; i < count; ++i) {
    if (list == nullptr || list[i].data == nullptr) {
      return fail(Cause::kBadArgument, "'{}[{}]' has no data", name, i);
    }
    const ByteSpan content(static_cast<const uint8_t*>(list[i].data), list[i].bytes);
    all.push_back({list[i].name != nullptr ? list[i].name : "", list[i].index, {nullptr, content}});
  }
  return all;
}

Status apply_settings(toolchain::Options& options, const tg_tool_options& given,
                      const OwnSettings& own) {
  TG_ASSIGN(const auto settings, texts_of(given.settings, given.setting_count, "settings"));
  for (const std::string& text : settings) {
    const size_t sign = std::min(text.find('='), text.size());
    const std::string name = text.substr(0, sign);
    const std::string value = text.substr(std::min(sign + 1, text.size()));
    const std::string flag = fmt::format(TG_OPTION("{}"), printable(name));
    TG_ASSIGN(const bool is_own, about(flag, own(name, value)));
    if (!is_own) TG_TRY(about(flag, toolchain::apply_setting(options, name, value)));
  }
  return toolchain::check_settings(options);
}

template <typename Own>
Status run_tool(const tg_source* from, const tg_tool_options* how, tg_report** report,
                Result<Answer> (*tool)(const toolchain::Options&, const Own&, Format),
                const Own& own, const OwnSettings& own_settings) {
  TG_ASSIGN(const tg_source source, read_struct(from));
  TG_ASSIGN(const tg_tool_options given, read_struct(how));
  TG_ASSIGN(toolchain::Options options, options_from(source));
  TG_ASSIGN(const ModelBytes file, bytes_of(source));
  options.model_bytes = file.content;
  options.memory = std::make_shared<SourceMemory>();
  if (file.is_own_copy) options.memory->constants.adopt(file.content);
  TG_ASSIGN(options.samples, data_of(given.samples, given.sample_count, "samples"));
  TG_ASSIGN(options.input_data, data_of(given.inputs, given.input_count, "inputs"));
  TG_TRY(apply_settings(options, given, own_settings));

  std::string notes;
  options.listener.note = options.listener.warning = [&](std::string_view text) {
    notes.append(printable(text)).append("\n");
  };
  TG_ASSIGN(Answer answer, tool(options, own, Format::kJson));
  if (report != nullptr) *report = new tg_report{std::move(answer.text), SpelledText(notes)};
  return {};
}

}  // namespace

tg_status tg_compile(const tg_source* source, const tg_tool_options* options, const char* path,
                     tg_report** report) {
  return guarded({{"source", source}, {"path", path}}, [&] {
    return run_tool(source, options, report, toolchain::compile_model, {path},
                    [](std::string_view, const std::string&) { return false; });
  });
}

tg_status tg_export(const tg_source* source, const tg_tool_options* options, const char* path,
                    tg_report** report) {
  return guarded({{"source", source}, {"path", path}}, [&] {
    return run_tool(source, options, report, toolchain::export_model, {path},
                    [](std::string_view, const std::string&) { return false; });
  });
}

tg_status tg_verify(const tg_source* source, const tg_tool_options* options, tg_report** report) {
  return guarded({{"source", source}, {"report", report}}, [&] {
    toolchain::VerifyOptions own;
    return run_tool(source, options, report, toolchain::verify_model, own,
                    [&](std::string_view name, const std::string& value) -> Result<bool> {
                      if (name == "against") own.against = value;
                      if (name == "tolerance") {
                        TG_ASSIGN(own.tolerance, toolchain::parse_amount(value, ""));
                      }
                      return name == "against" || name == "tolerance";
                    });
  });
}

tg_status tg_evaluate(const tg_source* source, const tg_tool_options* options, tg_report** report) {
  return guarded({{"source", source}, {"options", options}, {"report", report}}, [&]() -> Status {
    toolchain::EvalOptions own;
    TG_ASSIGN(const tg_tool_options given, read_struct(options));
    TG_ASSIGN(own.true_classes,
              texts_of(given.true_classes, given.true_class_count, "true_classes"));
    const std::map<std::string_view, std::optional<std::string>*> paths = {
        {"data", &own.data},
        {"against", &own.against},
        {"labels", &own.labels},
        {"truth", &own.truth}};
    return run_tool(source, options, report, toolchain::evaluate_model, own,
                    [&](std::string_view name, const std::string& value) {
                      if (paths.contains(name)) *paths.at(name) = value;
                      return paths.contains(name);
                    });
  });
}

tg_status tg_split(const tg_source* source, const tg_tool_options* options, const char* folder,
                   tg_report** report) {
  return guarded({{"source", source}, {"folder", folder}}, [&] {
    toolchain::SplitOptions own{folder};
    if (Dl_info library{}; dladdr(reinterpret_cast<void*>(data_of), &library) != 0) {
      own.installed_file = library.dli_fname;
    }
    return run_tool(source, options, report, toolchain::split_model, own,
                    [&](std::string_view name, const std::string& value) -> Result<bool> {
                      if (name == "name") own.name = value;
                      if (name == "replaceable-weights") own.has_replaceable_weights = true;
                      if (name == "fast-ram") {
                        TG_ASSIGN(own.fast_ram, toolchain::parse_bytes(value));
                        return true;
                      }
                      return name == "name" || name == "replaceable-weights";
                    });
  });
}
