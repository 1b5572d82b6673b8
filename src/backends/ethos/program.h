#pragma once

#include "backends/backend.h"
#include "backends/plain/ethos_job.h"

namespace tegula::ethos {

/// A partition as tegula compiles it. Packages store the members in this order, as its blobs.
struct Program {
  Bytes payload;
  Bytes constants;
  Bytes places;  ///< int64: the bytes of the scratch, and the offset there of each tensor on the
                 ///< border.
  Bytes layers;  ///< uint32: the layer of each operation.

  std::vector<Bytes> blobs() && {
    return {std::move(payload), std::move(constants), std::move(places), std::move(layers)};
  }
};

struct PlacedJob {
  plain::EthosJob job;
  Bytes payload, constants;
  std::vector<TensorId> tensors;  ///< The inputs, and then the outputs.
  std::vector<LayerId> layers;    ///< By operation.
};

/// The one of its program, or one for each of its layers if another compiler has made those.
Result<std::vector<PlacedJob>> jobs_of(const PartitionView& view);

}  // namespace tegula::ethos
