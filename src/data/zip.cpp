#include "data/zip.h"

#include <algorithm>
#include <array>

#include <minizip/unzip.h>

namespace tegula::data {
namespace {

constexpr size_t kMostZipEntries = 10'000;
constexpr int64_t kMostZipBytesAtOnce = 1 << 30;

tl::unexpected<Error> damaged_zip() {
  return fail("the archive is truncated, damaged or encrypted; copy or save it again");
}

class OpenZip {
 public:
  explicit OpenZip(RandomAccessFile file) : cursor_{std::move(file)} {
    zlib_filefunc64_def calls{
        .zopen64_file = [](voidpf own, const void*, int) { return own; },
        .zread_file = [](voidpf, voidpf own, void* to, uLong count) -> uLong {
          return FileCursor::at(own).read(to, static_cast<int64_t>(count));
        },
        .ztell64_file = [](voidpf, voidpf own) -> ZPOS64_T { return FileCursor::at(own).position; },
        // minizip numbers the origins as `lseek` does.
        .zseek64_file = [](voidpf, voidpf own, ZPOS64_T offset, int origin) -> long {
          return FileCursor::at(own).seek(static_cast<int64_t>(offset), origin) < 0 ? -1 : 0;
        },
        .zclose_file = [](voidpf, voidpf) { return 0; },
        .zerror_file = [](voidpf, voidpf) { return 0; },
        .opaque = &cursor_};
    handle_ = unzOpen2_64("", &calls);
  }
  OpenZip(const OpenZip&) = delete;
  OpenZip& operator=(const OpenZip&) = delete;
  ~OpenZip() { unzClose(handle_); }

  /// Null if it is no archive, which every call of minizip's then refuses.
  unzFile handle() const { return handle_; }

  Status read(std::span<uint8_t> to) {
    while (!to.empty()) {
      const int done = unzReadCurrentFile(handle_, to.data(),
                                          std::min<int64_t>(std::ssize(to), kMostZipBytesAtOnce));
      if (done <= 0) return damaged_zip();
      to = to.subspan(done);
    }
    if (unzeof(handle_) == 1 && unzCloseCurrentFile(handle_) != UNZ_OK) return damaged_zip();
    return {};
  }

 private:
  FileCursor cursor_;
  unzFile handle_ = nullptr;
};

Result<ByteReader> open_zip_entry(const RandomAccessFile& file, const unz64_file_pos& place) {
  const auto zip = std::make_shared<OpenZip>(file);
  if (unzGoToFilePos64(zip->handle(), &place) != UNZ_OK ||
      unzOpenCurrentFile(zip->handle()) != UNZ_OK) {
    return damaged_zip();
  }
  return [zip](std::span<uint8_t> to) { return zip->read(to); };
}

}  // namespace

Result<Bytes> ZipEntry::start(int64_t count) const {
  std::vector<uint8_t> content(std::min(size, count));
  TG_ASSIGN(const ByteReader reader, open());
  TG_TRY(reader(content));
  return Bytes(std::move(content));
}

bool starts_as_zip(std::string_view start) {
  return start.starts_with("PK\3\4") || start.starts_with("PK\5\6");
}

Result<std::vector<ZipEntry>> zip_entries(const RandomAccessFile& file) {
  const OpenZip zip(file);
  unz_global_info64 archive{};
  if (unzGetGlobalInfo64(zip.handle(), &archive) != UNZ_OK) return damaged_zip();
  if (archive.number_entry > kMostZipEntries) {
    return fail("the archive is past the limit of {} files", kMostZipEntries);
  }
  std::vector<ZipEntry> entries;
  while (entries.size() < archive.number_entry) {
    unz_file_info64 info{};
    unz64_file_pos place{};
    std::array<char, 1024> name{};
    if ((entries.empty() ? unzGoToFirstFile : unzGoToNextFile)(zip.handle()) != UNZ_OK ||
        unzGetCurrentFileInfo64(zip.handle(), &info, name.data(), name.size() - 1, nullptr, 0,
                                nullptr, 0) != UNZ_OK ||
        unzGetFilePos64(zip.handle(), &place) != UNZ_OK || info.uncompressed_size > INT64_MAX) {
      return damaged_zip();
    }
    entries.push_back({name.data(), static_cast<int64_t>(info.uncompressed_size),
                       [=] { return open_zip_entry(file, place); }});
  }
  return entries;
}

}  // namespace tegula::data
