#pragma once

#include "backends/tuning.h"
#include "base/table.h"
#include "compiler/support.h"
#include "graph/declared_ports.h"
#include "runtime/profile.h"

// What the commands print, as text for people or as one JSON document.
namespace tegula::report {

/// Of the first shape group, with the inputs and outputs of the others.
Result<std::string> inspection(const Package& package, bool with_disassembly, Format format);
/// Of a model with no shape group. The layers are those of a run, if there has been one.
std::string inspection(const DeclaredPorts& ports, std::span<const ProfileRow> layers,
                       Format format);

std::string profile(const Profile& profile, Format format);

/// As text, it is a Markdown table.
std::string operators(std::span<const OperatorSupport> table, Format format);

std::string device_list(Format format);

struct Latency {
  int threads = 1;
  double load_milliseconds = 0;
  std::vector<double> run_milliseconds;
  bool is_emulated = false;
  /// Of a decoder: the runs are then single tokens at that length, and these fill its cache.
  int64_t cache_length = 0;
  std::vector<double> prefill_milliseconds;
};
std::string latency(Latency latency, Format format);

/// Of a run that fills a decoder's cache to that length, and of one token after it.
std::string decoder_profile(const Profile& prefill, const Profile& decode, int64_t cache_length,
                            Format format);

/// Of rows whose running cycles a board has counted.
std::string board_profile(const Profile& own, Format format);

std::string tuning(const Tuning& tuning, const Graph& graph, Format format);

std::string target_list(Format format);
Result<std::string> target_details(const NpuTarget& target, Format format);

}  // namespace tegula::report
