// Linked in place of sched_getaffinity, so that work is split among all the threads that a test
// asks for, on a machine of any size.
#include <cstring>
#include <sched.h>

extern "C" int __wrap_sched_getaffinity(pid_t /*thread*/, size_t bytes, cpu_set_t* mask) {
  std::memset(mask, 0xFF, bytes);
  return 0;
}
