#include "base/text.h"
#include "report/json.h"
#include "report/report.h"
#include "report/table.h"
#include "runtime/device.h"

namespace tegula::report {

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
  if (format == Format::kJson) return to_text({{"devices", list}});
  return table.render() + "\nAn NPU for any other --target is emulated when a model asks for it.\n";
}

}  // namespace tegula::report
