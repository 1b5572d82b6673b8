#include "backends/stop_signal.h"

namespace tegula {

tl::unexpected<Error> StopSignal::reason() const {
  if (stops() != at_start_) return fail(Cause::kStopped, "the request was stopped");
  return fail(Cause::kTimedOut, "the request did not finish within its timeout");
}

}  // namespace tegula
