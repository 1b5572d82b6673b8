#include "cli/parser.h"
#include "split/project.h"

namespace tegula::cli {

void add_split_command(Parser& parser) {
  const auto own = std::make_shared<toolchain::SplitOptions>();
  own->installed_file = "/proc/self/exe";
  CLI::App* command = parser.add_with_inputs(
      "split", "Write blobs and C source that run with no framework, and an example project",
      command_for(own, toolchain::split_model));
  command->get_option("--backends")->description("npu,mcu (the default), npu or mcu");
  command->add_option("-o,--output", own->folder, "Default: the current folder")->type_name("DIR");
  command
      ->add_option_function<std::string>(
          "--name",
          [own](const std::string& name) { own->name = usable("--name", aot::checked_name(name)); },
          "The prefix of the model's symbols and source files. Default: model")
      ->type_name("PREFIX");
  command
      ->add_option_function<uint32_t>(
          "--fast-ram", [own](uint32_t bytes) { own->fast_ram = bytes; },
          "Give the model a second arena of at most this size, for what it reads most")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("BYTES");
  command->add_flag("--replaceable-weights", own->has_replaceable_weights,
                    "Let the model run on another split's constants.bin");
}

}  // namespace tegula::cli
