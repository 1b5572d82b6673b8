#include "verify/verdict.h"

#include <set>

namespace tegula::verify {

Result<Verdict> judge(std::string subject, const Capture& expected, const Capture& actual,
                      double tolerance, const RunAlone& run_alone) {
  Verdict verdict{std::move(subject)};
  std::set<LayerId> compared, tipped;
  std::optional<std::pair<Capture, Capture>> alone;
  bool floats_have_drifted = false;
  for (const LayerValue& value : actual) {
    const std::string& name = value.tensor.name;
    const LayerValue* wanted = find_value(expected, value.layer, name);
    if (wanted == nullptr) continue;
    compared.insert(value.layer);
    if (!value.problem.empty()) {
      verdict.findings.push_back({value});
      continue;
    }
    Finding finding{value, difference_between(wanted->tensor, value.tensor, tolerance)};
    if (finding.difference.count == 0) {
      floats_have_drifted = floats_have_drifted || finding.difference.largest > 0;
      continue;
    }
    if (!alone) {
      TG_ASSIGN(alone, run_alone());
    }
    const LayerValue* one = find_value(alone->first, value.layer, name);
    const LayerValue* other = find_value(alone->second, value.layer, name);
    if (one != nullptr && other != nullptr) {
      finding.count_alone = difference_between(one->tensor, other->tensor, tolerance).count;
    }
    const bool only_inherits = finding.count_alone ? *finding.count_alone == 0 : !tipped.empty();
    if (verdict.findings.empty() && floats_have_drifted && only_inherits) {
      tipped.insert(value.layer);
    } else {
      verdict.findings.push_back(std::move(finding));
    }
  }
  verdict.layers = std::ssize(compared);
  verdict.tipped = std::ssize(tipped);
  return verdict;
}

void check_outputs(Verdict& verdict, const Capture& captured, std::span<const Tensor> outputs,
                   double tolerance) {
  if (!verdict.findings.empty()) return;
  for (const LayerValue& value : captured) {
    if (!value.output) continue;
    Finding finding{value, difference_between(value.tensor, outputs[*value.output], tolerance)};
    finding.value.problem =
        "every layer matches when its output is saved, but the program as compiled gives another "
        "result; if it is a package, compile it again";
    if (finding.difference.count > 0) verdict.findings.push_back(std::move(finding));
  }
}

}  // namespace tegula::verify
