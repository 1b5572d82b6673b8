#pragma once

#include "toolchain/session.h"

namespace tegula::toolchain {

inline constexpr int64_t kUsualCacheLength = 128;

/// Takes a session with a cache through seeded tokens. Its other inputs stay as they are.
class Decoding {
 public:
  /// Nothing for a model with no cache, for which asking for a length is an error.
  static Result<std::optional<Decoding>> of(const Session& session, std::optional<int64_t> length);

  int64_t length() const { return length_; }
  /// Sets the inputs of a run that fills an empty cache to that length.
  Status prepare_prefill() const;
  /// Sets those of one token at that length. The cache must have been filled.
  Status prepare_decode() const;
  /// After a run, says whether it copied the cache.
  void note_copying(const Listener& listener) const;

 private:
  Decoding(FlexibleContext& context, int64_t length) : context_(&context), length_(length) {}

  Status prepare(int64_t past, int64_t count) const;

  FlexibleContext* context_;
  int64_t length_;
};

}  // namespace tegula::toolchain
