#include <algorithm>

#include "base/text.h"
#include "data/formats.h"
#include "data/frames.h"
#include "data/names.h"
#include "data/zip.h"
#include "graph/port_name.h"

namespace tegula::data {
namespace {

struct Member {
  std::string key;
  Result<StoredArray> array;  // One that holds no numbers matters only if it is needed.
};
using Members = std::vector<const Member*>;

Result<StoredArray> array_in(const ZipEntry& entry) {
  TG_ASSIGN(const Bytes start, entry.start(NpyHeader::kMostBytes));
  TG_ASSIGN(const NpyHeader header, NpyHeader::parse(start.span()));
  if (header.bytes + header.data_bytes() != entry.size) {
    return fail("it has {} bytes of data, but its shape of {} needs {}", entry.size - header.bytes,
                to_string(header.shape), header.data_bytes());
  }
  return StoredArray{header, [entry, skipped = header.bytes]() -> Result<ByteReader> {
                       TG_ASSIGN(ByteReader reader, entry.open());
                       std::vector<uint8_t> unused(skipped);
                       TG_TRY(reader(unused));
                       return reader;
                     }};
}

Members members_where(std::span<const Member> members, const auto& is_kept) {
  Members kept;
  for (const Member& member : members) {
    if (is_kept(member)) kept.push_back(&member);
  }
  return kept;
}

std::string listed_members(std::span<const Member> members) {
  constexpr size_t kMostListed = 8;
  std::vector<std::string> texts;
  for (const Member& member : members.first(std::min(members.size(), kMostListed))) {
    texts.push_back(fmt::format("'{}' ({})", printable(member.key),
                                member.array ? to_string(member.array->shape()) : "not numbers"));
  }
  return join(texts, ", ") + (members.size() > kMostListed ? " and more" : "");
}

std::vector<std::string_view> preferred_parts(Purpose purpose) {
  switch (purpose) {
    case Purpose::kRunning:
      return {};
    case Purpose::kCalibrating:
      return {"train", "val"};
    case Purpose::kEvaluating:
      return {"test", "val"};
  }
  return {};
}

// The arrays that may be for the input, by each rule in turn from the surest.
Members candidates_for(std::span<const Member> members, const Wanted& wanted) {
  const ModelPorts& ports = wanted.ports;
  if (members.size() == 1) return {members.data()};
  Members named = members_where(members, [&](const Member& member) {
    return wanted.ports.is_called(wanted.input, member.key);
  });
  if (!named.empty()) return named;
  named = members_where(members, [&](const Member& member) {
    return member.key == fmt::format("arr_{}", wanted.input);
  });
  // Unnamed arrays are in the inputs' order, and one more may have the labels.
  if (!named.empty() && members.size() <= ports.count() + 1) return named;
  if (ports.count() > 1) return {};
  Members fitting = members_where(members, [&](const Member& member) {
    return member.array && !names_truth(member.key) && !member.key.starts_with("output") &&
           holds_samples(member.array->shape(), wanted.ports, wanted.input);
  });
  for (const std::string_view part : preferred_parts(wanted.purpose)) {
    Members own = fitting;
    std::erase_if(own, [&](const Member* member) { return part_named_by(member->key) != part; });
    if (!own.empty()) return own;
  }
  return fitting;
}

const Member* labels_beside(const Member& chosen, std::span<const Member> members,
                            const ModelPorts& ports) {
  const Members labels = members_where(members, [&](const Member& member) {
    for (size_t i = 0; i < ports.count(); ++i) {
      if (ports.is_called(i, member.key)) return false;
    }
    return &member != &chosen && part_named_by(member.key) == part_named_by(chosen.key) &&
           (names_truth(member.key) || member.key == fmt::format("arr_{}", ports.count()));
  });
  return labels.size() == 1 ? labels[0] : nullptr;
}

}  // namespace

Result<InputSource> read_npz(const RandomAccessFile& file, std::string_view key,
                             const Wanted& wanted) {
  constexpr std::string_view kEnding = ".npy";
  TG_ASSIGN(const std::vector<ZipEntry> entries, zip_entries(file));
  std::vector<Member> members;
  for (const ZipEntry& entry : entries) {
    if (!entry.name.ends_with(kEnding)) continue;
    std::string own_key = entry.name.substr(0, entry.name.size() - kEnding.size());
    members.push_back(
        {own_key, about(fmt::format("array '{}'", printable(own_key)), array_in(entry))});
  }
  if (members.empty()) {
    return fail("it is an archive with no .npy array; unpack it, or save it with numpy.savez");
  }
  const Members found =
      key.empty() ? candidates_for(members, wanted)
                  : members_where(members, [&](const Member& member) { return member.key == key; });
  if (found.size() != 1 && !key.empty()) {
    return fail("it has no array '{}', but {}", printable(key), listed_members(members));
  }
  if (found.size() != 1) {
    return fail(
        "{} of its arrays could be for input '{}'; it has {}. Choose one, as in FILE.npz:{}",
        found.empty() ? "none" : "more than one",
        printable(port_name(wanted.ports.tensor(wanted.input))), listed_members(members),
        printable((found.empty() ? members.data() : found[0])->key));
  }
  const Member& chosen = *found[0];
  InputSource source{.name = members.size() > 1 ? ":" + printable(chosen.key) : ""};
  TG_ASSIGN(source.array, Result<StoredArray>(chosen.array));
  if (key.empty() && !part_named_by(chosen.key).empty() && members.size() > 1) {
    source.notes.emplace_back("this is the part of the archive that is read");
  }
  if (const Member* labels = labels_beside(chosen, members, wanted.ports)) {
    source.label_array = labels->array;
  }
  return source;
}

}  // namespace tegula::data
