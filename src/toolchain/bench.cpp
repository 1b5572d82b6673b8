#include "toolchain/commands.h"
#include "toolchain/decoding.h"
#include "toolchain/stopwatch.h"

namespace tegula::toolchain {
namespace {

// Without --runs, a benchmark lasts about this long, within these counts.
constexpr double kBenchMilliseconds = 1000;
constexpr size_t kFewestRuns = 5;
constexpr size_t kMostRuns = 10'000;
constexpr double kWarmUpMilliseconds = 50;

// `prepare` comes before each run, and is not timed.
Result<std::vector<double>> times_of(const Session& session, std::optional<int> runs,
                                     const std::function<Status()>& prepare) {
  for (const Stopwatch warming; warming.milliseconds() < kWarmUpMilliseconds;) {
    TG_TRY(prepare());
    TG_TRY(session.run());
  }
  std::vector<double> times;
  const size_t most = runs.value_or(kMostRuns);
  times.reserve(most);
  for (const Stopwatch all; times.size() < most && (runs || times.size() < kFewestRuns ||
                                                    all.milliseconds() < kBenchMilliseconds);) {
    TG_TRY(prepare());
    const Stopwatch one;
    const Status status = session.run();
    times.push_back(one.milliseconds());
    TG_TRY(status);
  }
  return times;
}

Result<Answer> bench_session(const Session& session, const Options& options,
                             const BenchOptions& own, Format format) {
  report::Latency latency{options.threads, session.load_milliseconds, {}, session.uses_npu()};
  TG_ASSIGN(const std::optional<Decoding> decoding, Decoding::of(session, own.cache_length));
  if (decoding) {
    latency.cache_length = decoding->length();
    TG_ASSIGN(latency.prefill_milliseconds,
              times_of(session, own.runs, [&] { return decoding->prepare_prefill(); }));
    decoding->note_copying(options.listener);
  }
  TG_ASSIGN(latency.run_milliseconds, times_of(session, own.runs, [&] {
              return decoding ? decoding->prepare_decode() : Status();
            }));
  return Answer{report::latency(std::move(latency), format)};
}

}  // namespace

Result<Answer> bench_model(const Options& options, const BenchOptions& own, Format format) {
  Options once = options;
  once.may_import_again = false;
  once.may_run_in_stages = true;
  TG_ASSIGN(const Session session, open_session(once));
  return about(options.subject(), bench_session(session, options, own, format));
}

}  // namespace tegula::toolchain
