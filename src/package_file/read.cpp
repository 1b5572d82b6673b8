#include <filesystem>
#include <fstream>

#include "backends/registry/registry.h"
#include "base/file.h"
#include "base/text.h"
#include "graph/validate.h"
#include "package_file/format.h"
#include "package_file/format_1.h"
#include "package_file/read_tables.h"
#include "package_generated.h"

namespace tegula {
namespace {

Result<Package> read_current_format(const Bytes& file, ConstantPool& pool) {
  const uint64_t weight_bytes = file.size() < kWeightsAlignment
                                    ? 1
                                    : load_unaligned<uint64_t>(file.data() + sizeof(PackageHeader));
  if (weight_bytes % kWeightsAlignment != 0 || weight_bytes > file.size() - kWeightsAlignment)
    return fail("its weights section is malformed");
  const ByteSpan rest = file.span().subspan(kWeightsAlignment);
  TG_ASSIGN(const stored::Package* root, verified_tables(rest.subspan(weight_bytes)));
  TG_ASSIGN(const NpuBackend* family,
            npu_family_named(flatbuffers::GetString(root->target_family())));
  return read_tables(*root, family, file, rest.first(weight_bytes), pool);
}

Result<Package> read_payload(const Bytes& file, uint32_t version, ConstantPool& pool) {
  TG_ASSIGN(Package package,
            version == kPackageFormatVersion
                ? read_current_format(file, pool)
                : migrate_format_1(file, file.span().subspan(sizeof(PackageHeader)), pool));
  for (const ShapeGroup& group : package.groups) TG_TRY(validate(group.graph));
  TG_TRY(check_groups(package));
  return package;
}

}  // namespace

Result<Bytes> read_model_file(const std::string& path) {
  // Only a regular file can be looked at first, so a package in a pipe has a source's limit.
  std::string start(sizeof(PackageHeader), '\0');
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
    std::ifstream(path).read(start.data(), std::ssize(start));
  return read_file(path, is_package(as_bytes(start)) ? machine_memory_bytes() : kMaxFileBytes);
}

bool is_package(ByteSpan file) {
  const PackageHeader header;
  return as_text(file).starts_with({header.magic.data(), header.magic.size()});
}

Result<Package> read_package(const Bytes& file, ConstantPool* pool) {
  if (!is_package(file.span())) return fail("it is not a tegula package");
  if (file.size() < sizeof(PackageHeader)) return fail("the package is truncated; copy it again");
  const auto header = load_unaligned<PackageHeader>(file.data());
  if (header.version == 0 || header.version > kPackageFormatVersion) {
    return fail("the package has format {}, and this tegula reads up to format {}; upgrade tegula",
                header.version, kPackageFormatVersion);
  }
  const ByteSpan payload = file.span().subspan(sizeof header);
  if (payload.size() != header.payload_bytes) {
    return fail(
        "the package is truncated or padded: it has {} bytes and should have {}; copy it again",
        file.size(), header.payload_bytes + sizeof header);
  }
  if (header.reserved != 0 || hash_bytes(payload) != header.checksum) {
    return fail("the package is damaged: its checksum does not match; copy or compile it again");
  }
  ConstantPool own_pool;
  Result<Package> package = read_payload(file, header.version, pool != nullptr ? *pool : own_pool);
  if (!package) return fail("the package is invalid: {}", package.error().message);
  return package;
}

}  // namespace tegula
