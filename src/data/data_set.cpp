#include "data/data_set.h"

#include <algorithm>
#include <set>

#include "base/one_of.h"
#include "base/text.h"
#include "data/names.h"
#include "data/truth.h"
#include "io/label_lines.h"

namespace tegula::data {
namespace {

using Classes = std::vector<std::string>;

std::string_view part_of_file(const std::filesystem::path& file) {
  return part_named_by(file.begin()->native());
}

// Where every sample is marked as for training, validation or testing: the part to evaluate on.
std::string_view part_to_evaluate(const Paths& files) {
  std::set<std::string_view> parts;
  for (const std::filesystem::path& file : files) parts.insert(part_of_file(file));
  if (parts.contains("") || parts.size() < 2) return {};
  return parts.contains("test") ? "test" : "val";
}

class DataSetFinder {
 public:
  DataSetFinder(const ModelPorts& ports, const InputOptions& options, const Note& note)
      : ports_(ports), options_(options), note_(note) {}

  Result<DataSet> find(const DataPlace& place) {
    if (place.truth_path) {
      TG_ASSIGN(listed_, TruthFile::read(*place.truth_path));
      listed_name_ = *place.truth_path;
    } else if (!place.held_truth.empty()) {
      listed_ = {place.held_truth};
      listed_name_ = "the true classes";
    }
    groups_ = place.held;
    if (std::error_code ignored;
        place.path && std::filesystem::is_directory(*place.path, ignored)) {
      TG_TRY(list_folder(*place.path));
    } else if (place.path) {
      SampleFile file{*place.path};
      // Each file is opened twice, which a pipe cannot be.
      if (std::filesystem::is_fifo(file.path, ignored)) {
        TG_ASSIGN(file.held, read_file(file.path));
      }
      groups_ = {FileGroup(ports_.count(), file)};
      if (ports_.count() > 1 && !has_array_for_each_input(*place.path, ports_)) {
        return fail(
            "{}: the model has {} inputs; give a folder, or an .npz file with an array for each",
            *place.path, ports_.count());
      }
    }
    if (groups_.empty()) return fail(Cause::kBadArgument, "there is no sample to evaluate");
    for (const FileGroup& files : groups_) TG_TRY(add(files));
    if (listed_ && listed_->by_sample.empty()) {
      set_.truth = std::move(listed_->in_order);
      if (std::ssize(*set_.truth) != set_.samples) {
        set_.truth = fail("{}: it has {} classes, but there are {} samples", listed_name_,
                          set_.truth->size(), set_.samples);
      }
    }
    return std::move(set_);
  }

 private:
  Status list_folder(const std::string& folder) {
    folder_ = folder;
    TG_ASSIGN(Paths files, about(folder, files_in(folder)));
    Paths others = remove_other_files(files, ports_);
    if (const std::string_view part = part_to_evaluate(files); !part.empty()) {
      std::erase_if(files, [&](const auto& file) { return part_of_file(file) != part; });
      std::erase_if(others, [&](const auto& file) {
        return !is_one_of<std::string_view>(part_of_file(file), {"", part});
      });
      note_(fmt::format("{}: only its {} part is evaluated", folder, part));
      if (files[0].has_parent_path()) return list_folder(folder / *files[0].begin());
    }
    TG_ASSIGN(groups_, groups_in(folder, files, ports_));
    std::set<std::string> classes;
    for (const FileGroup& group : groups_) classes.insert(folder_of(group));
    if (!listed_) find_truth_among(others, classes.size() > 1);
    note_left_out(folder, others, note_);
    return {};
  }

  // A file such as labels.txt may as well list the model's classes. So one that does not name its
  // samples must hold only indices, and yields to a folder per class.
  void find_truth_among(Paths& others, bool has_class_folders) {
    for (auto file = others.begin(); file != others.end(); ++file) {
      if (file->has_parent_path() || !names_truth(file->stem().native())) continue;
      const std::string path = folder_ / *file;
      Result<TruthFile> truth = TruthFile::read(path);
      if (!truth) {
        if (!has_class_folders) note_(truth.error().message);
        continue;
      }
      const bool is_truth =
          truth->by_sample.empty()
              ? !has_class_folders && std::ranges::all_of(truth->in_order,
                                                          [](const std::string& text) {
                                                            return index_in(text).has_value();
                                                          })
              : truth->find(groups_[0][0].path) != nullptr;
      if (!is_truth) continue;
      listed_ = std::move(*truth);
      listed_name_ = path;
      others.erase(file);
      return note_(path + ": the true classes are read from it");
    }
  }

  // The first folder on the way to the files that is not named after an input. Empty if there is
  // none.
  std::string folder_of(const FileGroup& files) const {
    if (folder_.empty()) return "";
    for (const auto& step :
         std::filesystem::path(files[0].path).lexically_relative(folder_).parent_path()) {
      if (ports_.count() == 1 || !ports_.is_called(0, step.native())) return step;
    }
    return "";
  }

  int64_t frames_per_sample(const FrameReader& frames) const {
    const InputSource& source = frames.source();
    if (source.parts == InputSource::Parts::kWindows) return frames.count();
    if (!ports_.has_state) return 1;
    if (frames.cut().run_length > 1) return frames.cut().run_length;
    // Only a class for each row tells samples from the frames of one.
    return has_class_for_each_frame(frames) ? 1 : frames.count();
  }

  bool has_class_for_each_frame(const FrameReader& frames) const {
    if (listed_) return listed_->in_order.size() > groups_.size();
    const InputSource& source = frames.source();
    if (!source.label_array || !*source.label_array) return !source.label_cells.empty();
    const Shape& shape = (*source.label_array)->shape();
    return !shape.empty() && shape[0] == frames.count();
  }

  Result<Classes> truth_of(const FileGroup& files, const InputSource& source, int64_t samples) {
    if (listed_) {
      if (listed_->by_sample.empty()) return Classes();
      const std::string* name = listed_->find(files[0].path);
      if (name == nullptr)
        return fail("{}: it has no class for {}", listed_name_, printable(files[0].path));
      return Classes(samples, *name);
    }
    if (source.label_array) {
      return about(source.name, source.label_array->and_then([&](const StoredArray& array) {
        return truth_in(array, samples);
      }));
    }
    if (const Classes& cells = source.label_cells; !cells.empty()) {
      if (std::ssize(cells) == samples) return cells;
      if (std::ranges::count(cells, cells[0]) == std::ssize(cells))
        return Classes(samples, cells[0]);
      return fail("{}: its rows are one sample, but have different classes", source.name);
    }
    if (const std::string name = folder_of(files); !name.empty()) {
      set_.is_truth_from_folders = true;
      return Classes(samples, name);
    }
    return fail(
        "{}: nothing gives its true class; put each class in a folder of its own, or list the "
        "classes in " TG_OPTION("truth"),
        printable(source.name));
  }

  Status add(const FileGroup& files) {
    TG_ASSIGN(const FrameReader frames,
              FrameReader::open(files, ports_, options_, Purpose::kEvaluating));
    const int64_t samples =
        frames.count() /
        set_.parts.emplace_back(DataSet::Part{files, frames_per_sample(frames)}).frames_per_sample;
    set_.samples += samples;
    if (!set_.truth) return {};
    Result<Classes> own = truth_of(files, frames.source(), samples);
    if (own) {
      set_.truth->insert(set_.truth->end(), own->begin(), own->end());
    } else {
      set_.truth = std::move(own);
    }
    return {};
  }

  const ModelPorts& ports_;
  const InputOptions& options_;
  const Note& note_;
  std::filesystem::path folder_;
  std::vector<FileGroup> groups_;
  std::optional<TruthFile> listed_;
  std::string listed_name_;
  DataSet set_;
};

}  // namespace

Result<DataSet> DataSet::find(const DataPlace& place, const ModelPorts& ports,
                              const InputOptions& options, const Note& note) {
  return DataSetFinder(ports, options, note).find(place);
}

}  // namespace tegula::data
