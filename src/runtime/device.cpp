#include "runtime/device.h"

#include <deque>
#include <pthread.h>
#include <thread>
#include <unistd.h>

#include "backends/npu/run/card.h"
#include "target/devices.h"
#include "target/target_file.h"

namespace tegula {
namespace {

constexpr int kMaxDevices = 65'536;

struct Table {
  Table() {
    for (const char* name : {"npu1", "npu2"}) add(*built_in_target(name));
  }

  Result<Device*> add(const Target& target) {
    const int index = static_cast<int>(npus.size()) + 1;
    if (index == kMaxDevices) {
      return fail(Cause::kOutOfMemory, "a process may have {} devices", kMaxDevices);
    }
    texts.push_back(to_json(target, Sources::kOmit));
    return &npus.emplace_back(index, &target);
  }

  ForkSafeMutex mutex;
  std::deque<Device> npus;
  std::vector<std::string> texts;  // Their target files.
};

// They are never destroyed, since an application's own static objects may still hold models.
std::atomic<Table*> made_table = nullptr;
std::atomic<Device*> made_host = nullptr;

// Under a guard, since a child would wait for ever for a static that was half made at the fork.
Table& table() {
  const ForkGuard guard;
  static Table* const devices = made_table = new Table;
  return *devices;
}

[[gnu::constructor]] void free_devices_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    if (Device* const host = made_host) host->forget_requests();
    if (Table* const all = made_table) {
      for (Device& npu : all->npus) npu.forget_requests();
    }
  });
}

int host_cores() { return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U)); }

Result<Device*> first_npu_with(const Target& target) {
  const std::string text = to_json(target, Sources::kOmit);
  Table& all = table();
  const std::lock_guard lock(all.mutex);
  for (size_t i = 0; i < all.npus.size(); ++i) {
    if (all.texts[i] == text) return &all.npus[i];
  }
  return all.add(target);
}

}  // namespace

int Device::count() {
  const std::lock_guard lock(table().mutex);
  return static_cast<int>(table().npus.size()) + 1;
}

Result<Device*> Device::at(int index) {
  if (index == 0) return &host();
  if (const int devices = count(); index < 0 || index >= devices) {
    return fail(Cause::kWrongDevice, "there is no device {}; the devices are 0 to {}", index,
                devices - 1);
  }
  const std::lock_guard lock(table().mutex);
  return &table().npus[index - 1];
}

Device& Device::host() {
  const ForkGuard guard;
  static Device* const device = made_host = new Device(0, nullptr);
  return *device;
}

Result<Device*> Device::add_npu(const Target& target) {
  const std::lock_guard lock(table().mutex);
  return table().add(target);
}

Result<Device*> Device::for_package(const Package& package, std::optional<int> index) {
  if (index.value_or(0) == 0 && !package.uses(Backend::kNpu)) return &host();
  TG_ASSIGN(const Target target, about("the package's target", parse_target(package.target)));
  if (!index) return first_npu_with(target);

  TG_ASSIGN(Device * device, at(*index));
  const bool is_for_npu = package.lists(Backend::kNpu);
  if (is_for_npu && device->target() != nullptr &&
      architecture_hash(*device->target()) == architecture_hash(target)) {
    return device;
  }
  return fail(Cause::kWrongDevice,
              "it was compiled for {}, but device {} is {}{}; choose another device, or compile it "
              "again for this one",
              is_for_npu ? target.name : host().name(), *index,
              is_for_npu && target.name == device->name() ? "another " : "", device->name());
}

Device::Device(int index, const Target* target)
    : index_(index),
      name_(target != nullptr ? target->name : "cpu"),
      card_(target != nullptr ? std::make_unique<npu::Card>(*target) : nullptr),
      arbiter_(target != nullptr ? 1 : host_cores()) {}

Device::~Device() = default;

int64_t Device::cores() const { return card_ ? target()->cores() : host_cores(); }

int64_t Device::memory_bytes() const {
  return card_ ? emulator::Dram::kBytes : int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
}

const Target* Device::target() const { return card_ ? &card_->target() : nullptr; }

void Device::stop_all() {
  ++stops_;
  arbiter_.wake();
}

void Device::forget_requests() {
  arbiter_.forget_requests();
  if (card_) card_->abandon_job();
  active_ = 0;
}

void Device::count_end(const Status& outcome, std::chrono::nanoseconds waiting,
                       std::chrono::nanoseconds running) {
  Counter* counter = outcome ? &completed_ : &failed_;
  if (!outcome && outcome.error().cause == Cause::kStopped) counter = &stopped_;
  if (!outcome && outcome.error().cause == Cause::kTimedOut) counter = &timed_out_;
  ++*counter;
  waiting_nanoseconds_ += waiting.count();
  running_nanoseconds_ += running.count();
  --active_;
}

DeviceStatistics Device::statistics() const {
  return {card_ ? card_->bytes_in_use() : host_bytes_.load(),
          card_ ? card_->bytes_from_host() : 0,
          card_ ? card_->bytes_to_host() : 0,
          active_,
          completed_,
          failed_,
          stopped_,
          timed_out_,
          static_cast<double>(waiting_nanoseconds_) / 1e6,
          static_cast<double>(running_nanoseconds_) / 1e6};
}

}  // namespace tegula
