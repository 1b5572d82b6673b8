#include "backends/opencl/choices/chooser.h"

#include <charconv>
#include <cstdlib>

#include "backends/opencl/cache_folder.h"
#include "base/file.h"
#include "base/text.h"

namespace tegula::opencl {

std::string choices_file(const DeviceInfo& device) {
  const std::string folder = cache_folder(device);
  return folder.empty() ? "" : folder + "/choices.txt";
}

StoredChoices read_choices(const DeviceInfo& device) {
  StoredChoices choices;
  const Bytes file = read_file(choices_file(device)).value_or(Bytes());
  for (const std::string& line : split(as_text(file.span()), '\n')) {
    const char* const end = line.data() + line.size();
    uint64_t key = 0;
    const auto [space, error] = std::from_chars(line.data(), end, key, 16);
    if (error == std::errc() && *space == ' ') choices[key].assign(space + 1, end);
  }
  return choices;
}

Chooser default_chooser(const Limits& limits, Multiplication multiplication) {
  return [limits, multiplication](const Problem& problem, uint64_t /*key*/) {
    return Choice{default_tiling(problem, limits), multiplication};
  };
}

Result<Chooser> chooser_for(const DeviceInfo& device, Multiplication multiplication) {
  const char* const variable = std::getenv("TEGULA_OPENCL_KERNELS");
  const std::string forced = variable != nullptr ? variable : "";
  TG_TRY(about("TEGULA_OPENCL_KERNELS", Choice().adopt(forced, device.limits)));
  return [&limits = device.limits, multiplication, forced,
          stored = forced.empty() ? read_choices(device) : StoredChoices()](const Problem& problem,
                                                                            uint64_t key) {
    const Choice usual{default_tiling(problem, limits), multiplication};
    const auto kept = stored.find(key);
    Choice choice = usual;
    return choice.adopt(kept != stored.end() ? kept->second : forced, limits) ? choice : usual;
  };
}

}  // namespace tegula::opencl
