#include "data/folder.h"

#include <algorithm>
#include <cstring>

#include "base/one_of.h"
#include "data/names.h"
#include "io/input.h"

namespace tegula::data {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const std::string& name) { return name.starts_with('.') || name == "__MACOSX"; }

bool is_picture_or_sound(const fs::path& file) {
  return is_one_of<std::string_view>(extension_of(file.native()),
                                     {".bmp", ".png", ".jpg", ".jpeg", ".jfif", ".pgm", ".ppm",
                                      ".pnm", ".webp", ".tif", ".tiff", ".wav", ".flac"});
}

}  // namespace

Result<Paths> files_in(const std::string& folder) {
  Paths paths;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (is_hidden(entry->path().filename())) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(ignored)) {
      paths.push_back(entry->path().lexically_relative(folder));
    }
  }
  if (error) return fail("cannot read the folder: {}", error.message());
  std::ranges::sort(paths);
  return paths;
}

bool belongs_to(const fs::path& file, const ModelPorts& ports, size_t input) {
  const std::string stem = file.stem();
  // Expected outputs lie beside the inputs in ONNX's test data, and in tegula's own dumps.
  if (ports.count() == 1) return !stem.starts_with("output_") || is_picture_or_sound(file);
  bool is_for_another = false;
  for (size_t i = 0; i < ports.count(); ++i) {
    const bool is_named = ports.is_called(i, stem) || ports.is_called(i, file.begin()->native());
    if (is_named && i == input) return true;
    is_for_another = is_for_another || is_named;
  }
  return !is_for_another && extension_of(file.native()) == ".npz";
}

bool is_table(const fs::path& file) {
  return is_one_of<std::string_view>(extension_of(file.native()), {".csv", ".tsv"});
}

Paths remove_other_files(Paths& files, const ModelPorts& ports) {
  // Beside pictures or recordings, a table is taken to describe them.
  const bool takes_tables = std::ranges::none_of(files, is_picture_or_sound);
  const auto holds_samples_by_name = [&](const fs::path& file) {
    const std::string extension = extension_of(file.native());
    bool is_for_an_input = false;
    bool is_called_as_input = false;
    for (size_t i = 0; i < ports.count(); ++i) {
      is_for_an_input = is_for_an_input || belongs_to(file, ports, i);
      is_called_as_input = is_called_as_input || ports.is_called(i, file.stem().native());
    }
    if (!is_for_an_input) return false;
    if (is_picture_or_sound(file)) return true;
    if (names_truth(file.stem().native()) && !is_called_as_input) return false;
    if (is_table(file)) return takes_tables;
    return is_named_raw(file.native()) ||
           is_one_of<std::string_view>(extension, {".npy", ".npz", ".pb"});
  };
  const auto rest = std::stable_partition(files.begin(), files.end(), holds_samples_by_name);
  Paths others(rest, files.end());
  files.erase(rest, files.end());
  std::ranges::sort(files, [](const fs::path& a, const fs::path& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return others;
}

}  // namespace tegula::data
