#include "backends/registry/registry.h"
#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "report/report.h"
#include "runtime/device.h"

namespace tegula::report {
namespace {

// They have numbers of their own: a model on any device may have layers on the chosen one.
std::string found_devices(const Backend& backend, std::span<const FoundDevice> devices,
                          Json& json) {
  Table table({fmt::format(">{}", backend.name()), "name", "kind", ">units", ">memory bytes",
               "platform", ""});
  Json& list = json["devices"] = Json::array();
  for (const FoundDevice& device : devices) {
    table.add({std::to_string(list.size()), device.name, device.is_gpu ? "GPU" : "not a GPU",
               std::to_string(device.units), with_commas(device.memory_bytes), device.platform,
               device.is_chosen ? "in use" : ""});
    list.push_back({{"index", list.size()},
                    {"name", device.name},
                    {"platform", device.platform},
                    {"driver", device.driver},
                    {"gpu", device.is_gpu},
                    {"units", device.units},
                    {"memory_bytes", device.memory_bytes},
                    {"chosen", device.is_chosen}});
  }
  std::string text = list.empty() ? "" : table.render();
  const Status present = backend.check_present();
  if (present) return text;
  json["reason"] = present.error().message;
  return fmt::format("{}{} is absent: {}\n", text, backend.name(), present.error().message);
}

}  // namespace

std::string device_list(Format format) {
  Json list = Json::array();
  Table table({">device", "name", "kind", ">cores", ">memory bytes"});
  for (int index = 0; index < Device::count(); ++index) {
    const Device& device = **Device::at(index);
    const bool is_npu = device.npu() != nullptr;
    list.push_back({{"index", index},
                    {"name", device.name()},
                    {"backend", device.backend().name()},
                    {"emulated", is_npu},
                    {"cores", device.cores()},
                    {"memory_bytes", device.memory_bytes()}});
    table.add({std::to_string(index), device.name(), is_npu ? "emulated NPU" : "host processor",
               std::to_string(device.cores()), with_commas(device.memory_bytes())});
  }
  Json json = {{"devices", list}};
  std::string more;
  for (const Backend* backend : all_backends()) {
    if (const auto devices = backend->find_devices())
      more += found_devices(*backend, *devices, json[std::string(backend->name())]);
  }
  if (format == Format::kJson) return to_text(json);
  return table.render() +
         "\nAn NPU for any other --target is emulated when a model asks for it.\n\n" + more;
}

}  // namespace tegula::report
