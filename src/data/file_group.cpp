#include "data/file_group.h"

#include "base/text.h"
#include "graph/port_name.h"

namespace tegula::data {

Result<std::vector<FileGroup>> in_groups(const std::vector<std::vector<SampleFile>>& by_input,
                                         const ModelPorts& ports) {
  size_t most = 0;
  for (const std::vector<SampleFile>& files : by_input) most = std::max(most, files.size());
  std::vector<FileGroup> groups(most);
  for (size_t i = 0; i < by_input.size(); ++i) {
    const std::vector<SampleFile>& files = by_input[i];
    const std::string name = printable(port_name(ports.tensor(i)));
    if (files.empty()) return fail(Cause::kBadArgument, "input '{}' is missing", name);
    if (files.size() != most && files.size() != 1) {
      return fail(Cause::kBadArgument, "input '{}' has {} files, but another has {}", name,
                  files.size(), most);
    }
    for (size_t k = 0; k < most; ++k) groups[k].push_back(files[k % files.size()]);
  }
  return groups;
}

Result<std::vector<FileGroup>> groups_in(const std::string& folder, const Paths& files,
                                         const ModelPorts& ports) {
  std::vector<std::vector<SampleFile>> by_input(ports.count());
  for (size_t i = 0; i < ports.count(); ++i) {
    for (const std::filesystem::path& file : files) {
      if (belongs_to(file, ports, i)) by_input[i].push_back({folder / file});
    }
    if (!by_input[i].empty()) continue;
    return fail(
        "{}: it has no picture, array, recording or table for input '{}'{}", folder,
        printable(port_name(ports.tensor(i))),
        ports.count() == 1
            ? ""
            : fmt::format("; put them in a folder of that name, or call each sample's input_{}.npy",
                          i));
  }
  return about(folder, in_groups(by_input, ports));
}

Result<std::vector<FileGroup>> groups_in(const std::string& folder, const ModelPorts& ports,
                                         const Note& note) {
  TG_ASSIGN(Paths files, about(folder, files_in(folder)));
  note_left_out(folder, remove_other_files(files, ports), note);
  return groups_in(folder, files, ports);
}

void note_left_out(const std::string& folder, const Paths& files, const Note& note) {
  if (files.empty()) return;
  note(fmt::format("{}{}: left out, since that is not the name of a sample",
                   printable((folder / files[0]).native()),
                   files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : ""));
}

}  // namespace tegula::data
