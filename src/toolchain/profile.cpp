#include <filesystem>
#include <set>

#include "base/file.h"
#include "base/file_set.h"
#include "base/text.h"
#include "report/profile_files.h"
#include "toolchain/board_runs.h"
#include "toolchain/commands.h"
#include "toolchain/decoding.h"
#include "toolchain/output_names.h"

namespace tegula::toolchain {
namespace {

constexpr int64_t kMaxProfileBytes = 1 << 30;

Status check_files(const Options& options, const ProfileOptions& own) {
  if (own.html) TG_TRY(check_output_file(TG_OPTION("html"), *own.html, OutputKind::kPage, options));
  if (own.trace)
    TG_TRY(check_output_file(TG_OPTION("trace"), *own.trace, OutputKind::kTrace, options));
  if (own.csv) TG_TRY(check_output_file(TG_OPTION("csv"), *own.csv, OutputKind::kTable, options));
  std::set<std::filesystem::path> written;
  for (const std::optional<std::string>& path : {own.html, own.trace, own.csv}) {
    std::error_code ignored;
    if (!path || std::filesystem::is_other(*path, ignored)) continue;
    if (!written.insert(resolved_path(*path)).second) {
      return fail("{}: one report would overwrite another; give each its own name", *path);
    }
  }
  return {};
}

Status add_timelines(const Options& options, const ProfileOptions& own, const Session& session,
                     FileSet& files) {
  const Context& context = *session.context;
  const ShapeGroup& group = context.model().package().groups[session.request.group];
  TG_ASSIGN(const Profile profile, about(options.subject(), context.profile(ProfileRows::kLayers)));
  TG_ASSIGN(const NpuTarget target, context.model().target());
  TG_ASSIGN(report::Timeline timeline,
            report::make_timeline(group, target, profile, context.measurements(),
                                  *session.request.recording));
  if (own.trace) TG_TRY(files.add(*own.trace, as_bytes(report::profile_trace(profile, timeline))));
  if (!own.html) return {};
  // The page may be passed on, so it does not say where the model lay.
  const std::string model = std::filesystem::path(options.model).filename();
  return files.add(*own.html, as_bytes(report::profile_page(model, profile, std::move(timeline))));
}

Result<Answer> profile_of_board(Options options, const ProfileOptions& own, Format format) {
  if (own.html || own.trace || own.by != "layer")
    return fail(Cause::kBadArgument,
                TG_OPTION("against") " gives rows of layers, as a table, JSON or CSV");
  if (!options.backends) options.backends = {defaults::for_split().back()};
  TG_ASSIGN(const Package package, open_package(options));
  TG_ASSIGN(const Profile profile, logged_profile(*own.against, package, 0));
  if (own.csv) TG_TRY(write_file(*own.csv, as_bytes(report::profile_csv(profile))));
  return Answer{report::board_profile(profile, format)};
}

Result<report::SavedProfile> read_profile(const std::string& path) {
  TG_ASSIGN(const Bytes file, read_file(path, kMaxProfileBytes));
  return report::SavedProfile{path, decode_text(file.span())};
}

}  // namespace

Result<Answer> profile_model(const Options& options, const ProfileOptions& own, Format format) {
  TG_TRY(check_files(options, own));
  if (own.against) return profile_of_board(options, own, format);
  Options preferring = options;
  preferring.prefers_npu = options.device != 0;
  preferring.may_import_again = false;
  preferring.may_run_in_stages = !own.html && !own.trace;
  TG_ASSIGN(Session session, open_session(preferring));
  const Package* const package = session.staged ? nullptr : &session.context->model().package();
  if (!options.backends && preferring.prefers_npu &&
      !(package != nullptr ? package->lists(package->target.family) : session.uses_npu())) {
    options.listener.note("the package was not compiled for the NPU; add " TG_OPTION(
        "backends npu,cpu") " for its cycles");
  }
  Request& request = session.request;
  std::optional<emulator::Recording> recording;
  request.is_profiled = true;
  request.warms_up = true;
  if (own.html || own.trace)
    request.recording =
        &recording.emplace(report::recording_for(package->groups[request.group], request.batch));
  const ProfileRows rows = own.by == "layer" ? ProfileRows::kLayers : ProfileRows::kInstructions;
  const auto measure = [&](const Status& ready) {
    return about(options.subject(), ready.and_then([&] { return session.run(); }).and_then([&] {
      return session.profile(rows);
    }));
  };
  TG_ASSIGN(const std::optional<Decoding> decoding,
            about(options.subject(), Decoding::of(session, own.cache_length)));
  Profile prefill;
  if (decoding) {
    TG_ASSIGN(prefill, measure(decoding->prepare_prefill()));
    decoding->note_copying(options.listener);
  }
  TG_ASSIGN(const Profile profile, measure(decoding ? decoding->prepare_decode() : Status()));
  for (const std::string& text : profile.notes) options.listener.note(text);
  Answer answer{decoding ? report::decoder_profile(prefill, profile, decoding->length(), format)
                         : report::profile(profile, format)};
  FileSet files;
  if (request.recording != nullptr) TG_TRY(add_timelines(options, own, session, files));
  if (own.csv) TG_TRY(files.add(*own.csv, as_bytes(report::profile_csv(profile))));
  TG_TRY(files.publish());
  return answer;
}

Result<Answer> compare_saved_profiles(const Options& /*options*/, const CompareOptions& own,
                                      Format format) {
  TG_ASSIGN(const report::SavedProfile older, read_profile(own.older));
  TG_ASSIGN(const report::SavedProfile newer, read_profile(own.newer));
  TG_ASSIGN(report::Comparison comparison,
            report::compare_profiles(older, newer, own.rules, format));
  if (comparison.regression.empty()) return Answer{std::move(comparison.report)};
  return Answer{std::move(comparison.report), own.newer + ": " + comparison.regression};
}

}  // namespace tegula::toolchain
