#include "backends/opencl/opencl.h"
#include "base/text.h"
#include "report/json.h"
#include "report/report.h"
#include "report/table.h"
#include "runtime/device.h"

namespace tegula::report {
namespace {

// They have numbers of their own: a model on any device may have layers on the chosen one.
std::string opencl_list(Json& json) {
  Table table({">opencl", "name", "kind", ">units", ">memory bytes", "platform", ""});
  const Result<const opencl::DeviceInfo*> chosen = opencl::chosen_device();
  Json& list = json["devices"] = Json::array();
  for (const opencl::DeviceInfo& device :
       opencl::devices().value_or(std::span<const opencl::DeviceInfo>())) {
    const bool is_chosen = chosen == &device;
    table.add({std::to_string(list.size()), device.name, device.is_gpu ? "GPU" : "not a GPU",
               std::to_string(device.units), with_commas(device.memory_bytes), device.platform,
               is_chosen ? "in use" : ""});
    list.push_back({{"index", list.size()},
                    {"name", device.name},
                    {"platform", device.platform},
                    {"driver", device.driver},
                    {"gpu", device.is_gpu},
                    {"units", device.units},
                    {"memory_bytes", device.memory_bytes},
                    {"chosen", is_chosen}});
  }
  const std::string text = list.empty() ? "" : table.render();
  if (chosen) return text;
  json["reason"] = chosen.error().message;
  return fmt::format("{}opencl is absent: {}\n", text, chosen.error().message);
}

}  // namespace

std::string device_list(Format format) {
  Json list = Json::array();
  Table table({">device", "name", "kind", ">cores", ">memory bytes"});
  for (int index = 0; index < Device::count(); ++index) {
    const Device& device = **Device::at(index);
    const bool is_npu = device.card() != nullptr;
    list.push_back({{"index", index},
                    {"name", device.name()},
                    {"backend", name_of(is_npu ? Backend::kNpu : Backend::kCpu)},
                    {"emulated", is_npu},
                    {"cores", device.cores()},
                    {"memory_bytes", device.memory_bytes()}});
    table.add({std::to_string(index), device.name(), is_npu ? "emulated NPU" : "host processor",
               std::to_string(device.cores()), with_commas(device.memory_bytes())});
  }
  Json opencl;
  const std::string more = opencl_list(opencl);
  if (format == Format::kJson) return to_text({{"devices", list}, {"opencl", opencl}});
  return table.render() +
         "\nAn NPU for any other --target is emulated when a model asks for it.\n\n" + more;
}

}  // namespace tegula::report
