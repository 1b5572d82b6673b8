#include "toolchain/commands.h"
#include "toolchain/session.h"
#include "toolchain/stopwatch.h"

namespace tegula::toolchain {
namespace {

// Without --runs, a benchmark lasts about this long, within these counts.
constexpr double kBenchMilliseconds = 1000;
constexpr size_t kFewestRuns = 5;
constexpr size_t kMostRuns = 10'000;
constexpr double kWarmUpMilliseconds = 50;

}  // namespace

Result<Answer> bench_model(const Options& options, const BenchOptions& own, Format format) {
  Options once = options;
  once.may_import_again = false;
  once.may_run_in_stages = true;
  TG_ASSIGN(const Session session, open_session(once));

  report::Latency latency{options.threads, session.load_milliseconds, {}, session.uses_npu()};
  for (const Stopwatch warming; warming.milliseconds() < kWarmUpMilliseconds;)
    TG_TRY(about(options.subject(), session.run()));

  std::vector<double>& times = latency.run_milliseconds;
  const size_t most = own.runs.value_or(kMostRuns);
  times.reserve(most);
  for (const Stopwatch all; times.size() < most && (own.runs || times.size() < kFewestRuns ||
                                                    all.milliseconds() < kBenchMilliseconds);) {
    const Stopwatch one;
    const Status status = session.run();
    times.push_back(one.milliseconds());
    TG_TRY(about(options.subject(), status));
  }
  return Answer{report::latency(std::move(latency), format)};
}

}  // namespace tegula::toolchain
