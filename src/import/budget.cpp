#include "import/budget.h"

#include <utility>

#include "base/text.h"
#include "import/refusal.h"

namespace tegula::importing {
namespace {

constexpr int64_t kStepWork = 1024;

// Constants belong to no graph, so arithmetic on them has no other way to reach the budget.
thread_local Budget* current = nullptr;

}  // namespace

void check_operator_count(int64_t count, std::string_view counted) {
  if (count > kMostOperators) {
    if (current != nullptr) current->run_out();
    refuse("the model is past the limit of {} {}", with_commas(kMostOperators), counted);
  }
}

Budget::Budget(int64_t file_bytes)
    : outer_(std::exchange(current, this)), limit_(kBaseWork + kWorkPerByte * file_bytes) {}

Budget::~Budget() { current = outer_; }

void Budget::add_file(int64_t bytes) {
  if (current != nullptr) current->limit_ += kWorkPerByte * bytes;
}

void Budget::spend(int64_t count, int64_t work_each) {
  if (current == nullptr) return;
  int64_t work = 0;
  if (__builtin_mul_overflow(count, work_each, &work) || work > current->limit_ - current->spent_) {
    current->run_out();
    refuse(
        "unrolling the model and computing its constants is past the limit of {} units of work, "
        "plus {} for each byte of its files",
        with_commas(kBaseWork), kWorkPerByte);
  }
  current->spent_ += work;
}

bool Budget::is_new(const Constant& constant) {
  return current == nullptr || current->seen_.emplace(constant.identity(), constant).second;
}

bool Budget::has_run_out() { return current != nullptr && current->has_run_out_; }

void Budget::count_step() {
  if (current != nullptr) check_operator_count(++current->steps_, "operators once unrolled");
  spend(kStepWork);
}

}  // namespace tegula::importing
