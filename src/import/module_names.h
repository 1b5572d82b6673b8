#pragma once

#include <string>
#include <string_view>

// Where each exporter records the PyTorch module of an operator. Each function gives the module as
// `named_modules` calls it, such as "layer1.0.conv1", or nothing for text of another form.
namespace tegula::importing {

/// From torch.onnx's list of scopes, which ends with the operator:
/// "['', 'layer1', 'layer1.0', 'layer1.0.conv1', 'conv2d']".
std::string module_in_scopes(std::string_view scopes);

/// From a node's name. The TorchScript exporter writes "/layer1/layer1.0/conv1/Conv", and OpenVINO
/// "__module.layer1.0.conv1/aten::_convolution/Convolution".
std::string module_in_node_name(std::string_view name);

/// From a tensor's name, in which AI Edge Torch has each module's class before its name:
/// "resnet.ResNet/torch.nn.Sequential_layer1/resnet.BasicBlock_0/torch.nn.Conv2d_conv1;".
std::string module_in_tensor_name(std::string_view name);

}  // namespace tegula::importing
