#include "base/fork.h"

#include <pthread.h>

namespace tegula {

std::atomic<uint32_t> fork_detail::generation = 1;

namespace {

// Guards share it, and a fork takes it alone. New guards queue behind a fork, or threads that take
// turns could put it off for ever.
constexpr pthread_rwlock_t kOpenGate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t fork_gate = kOpenGate;
thread_local int guards_held = 0;

void before_fork() { pthread_rwlock_wrlock(&fork_gate); }
void after_fork_in_parent() { pthread_rwlock_unlock(&fork_gate); }

// Unlocking would hand the gate to waiting threads that the child does not have.
void after_fork_in_child() {
  fork_gate = kOpenGate;
  ++fork_detail::generation;
}

// Before any other static object, so that in a child this handler runs before tegula's others.
[[gnu::constructor(101)]] void watch_for_forks() {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

}  // namespace

void ForkGuard::enter() {
  if (guards_held++ == 0) pthread_rwlock_rdlock(&fork_gate);
}

void ForkGuard::leave() {
  if (--guards_held == 0) pthread_rwlock_unlock(&fork_gate);
}

}  // namespace tegula
