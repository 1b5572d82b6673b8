#pragma once

#include "base/table.h"
#include "scores/findings.h"

// What `run` prints. `labels` may be empty.
namespace tegula::report {

std::string outputs(const scores::Findings& findings, std::span<const std::string> labels,
                    Format format);

struct RunRow {
  std::string file;
  std::optional<int64_t> frame;  ///< For a file that has several.
  scores::Findings findings;
};

/// A row for each run. `joined` is of all the frames together, where they come from one file.
std::string result_table(std::span<const RunRow> rows,
                         const std::optional<scores::Findings>& joined,
                         std::span<const std::string> labels, Format format);

}  // namespace tegula::report
