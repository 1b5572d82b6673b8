#pragma once

#include "package/package.h"
#include "weights/constant_pool.h"

namespace tegula {

/// The package that a file of format 1 holds, as the current format would have it. The graphs are
/// not validated yet.
Result<Package> migrate_format_1(const Bytes& file, ByteSpan payload, ConstantPool& pool);

}  // namespace tegula
