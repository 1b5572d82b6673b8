#include "backends/ethos/compile/network.h"

#include <algorithm>

namespace tegula::ethos {
namespace {

bool is_byte_table(const Stage& stage) {
  const Task& task = stage.tasks[0];
  return stage.tasks.size() == 1 && task.op.kind == Kind::kAveragePool &&
         task.table.size() == 256 && task.input.tensor;
}

// Such a table only turns uint8 into the int8 that stands for it.
bool flips_sign(const Bytes& table) {
  for (size_t i = 0; i < table.size(); ++i) {
    if (table.data()[i] != i) return false;
  }
  return true;
}

class NetworkMaker {
 public:
  explicit NetworkMaker(const PartitionView& view)
      : view_(view), network_{view.graph, view.border()} {}

  Result<Network> build() && {
    for (const TensorId id : network_.border.inputs) add_buffer(id);
    for (const Node& node :
         std::span(view_.graph.nodes).subspan(view_.nodes().begin, view_.nodes().size())) {
      TG_ASSIGN(Stage stage, lower(view_.graph, node));
      if (stage.tasks.empty()) {
        network_.buffers[node.outputs[0]] = network_.buffers.at(node.inputs[0]);
        continue;
      }
      add_buffer(node.outputs[0]);
      network_.stages.push_back(std::move(stage));
    }
    find_users();
    for (Stage& stage : network_.stages) {
      if (is_byte_table(stage) && (joins_writer(stage) || joins_readers(stage)))
        stage.tasks.clear();
    }
    std::erase_if(network_.stages, [](const Stage& stage) { return stage.tasks.empty(); });
    find_users();
    for (size_t buffer = 0; buffer < users_.size(); ++buffer) choose_layout(buffer);
    for (Stage& stage : network_.stages) std::ranges::for_each(stage.tasks, take_maps);
    return std::move(network_);
  }

 private:
  struct Users {
    std::vector<Task*> writers;
    std::vector<std::pair<Task*, View*>> readers;
    bool is_on_border = false;
  };

  void add_buffer(TensorId id) {
    network_.buffers[id] = network_.buffer_bytes.size();
    network_.buffer_bytes.push_back(view_.graph.tensors[id].bytes());
  }

  void find_users() {
    users_.assign(network_.buffer_bytes.size(), {});
    for (const auto* side : {&network_.border.inputs, &network_.border.outputs}) {
      for (const TensorId id : *side) users_[network_.buffers.at(id)].is_on_border = true;
    }
    for (Stage& stage : network_.stages) {
      for (Task& task : stage.tasks) {
        if (task.output.tensor) users_[network_.buffer_of(task.output)].writers.push_back(&task);
        for (View* view : {&task.input, task.second ? &*task.second : nullptr}) {
          if (view != nullptr && view->tensor)
            users_[network_.buffer_of(*view)].readers.emplace_back(&task, view);
        }
      }
    }
  }

  // Any operation can end in a table.
  bool joins_writer(const Stage& stage) {
    const Task& own = stage.tasks[0];
    const size_t between = network_.buffer_of(own.input);
    const Users& users = users_[between];
    if (users.is_on_border || users.readers.size() > 1 || users.writers.empty() ||
        std::ranges::any_of(users.writers, [](const Task* task) {
          return task->op.has_table() || task->output.map.element_bytes != 1;
        }))
      return false;
    for (Task* task : users.writers) task->look_up(own.table).output.tensor = own.output.tensor;
    users_[network_.buffer_of(own.output)].writers = users.writers;
    network_.buffer_bytes[between] = 0;
    return true;
  }

  // A window can read uint8 itself.
  bool joins_readers(const Stage& stage) {
    const Task& own = stage.tasks[0];
    const size_t between = network_.buffer_of(own.output);
    const Users& users = users_[between];
    if (!flips_sign(own.table) || users.is_on_border ||
        !std::ranges::all_of(users.readers,
                             [](auto reader) { return reader.first->op.has_weights(); }))
      return false;
    for (const auto& [task, view] : users.readers) {
      view->tensor = own.input.tensor;
      view->map.is_signed = false;
      view->map.zero_point += 128;
    }
    network_.buffer_bytes[between] = 0;
    return true;
  }

  // Bricks move faster. They are used where they take no more room, and all see the tensor alike.
  void choose_layout(size_t buffer) {
    const Users& users = users_[buffer];
    if (users.is_on_border || users.writers.size() != 1) return;
    std::vector<View*> views = {&users.writers[0]->output};
    const Volume size = views[0]->map.size;
    for (const auto& [task, view] : users.readers) {
      if (task->op.kind == Kind::kSumChannels) return;
      views.push_back(view);
    }
    if (size.c % kBrick != 0 || !std::ranges::all_of(views, [&](const View* view) {
          return view->is_whole && view->map.size == size;
        }))
      return;
    for (View* view : views) {
      const int64_t brick_bytes = kBrick * view->map.element_bytes;
      view->map.in_bricks = true;
      view->map.strides = {view->map.strides.y, brick_bytes, size.x * brick_bytes};
    }
  }

  static void take_maps(Task& task) {
    Operation& op = task.op;
    op.output = task.output.map;
    const auto reach = [](const Axis& axis, int64_t outputs) {
      return Interval{0, axis.span(outputs) - axis.before - axis.after};
    };
    op.input = part_of(
        task.input.map,
        {reach(op.y, op.output.size.y), reach(op.x, op.output.size.x), {0, task.input.map.size.c}});
    if (task.second) op.second = task.second->map;
  }

  const PartitionView& view_;
  Network network_;
  std::vector<Users> users_;  // By buffer.
};

}  // namespace

Result<Network> network_of(const PartitionView& view) { return NetworkMaker(view).build(); }

std::vector<const View*> inputs_of(const Task& task) {
  return task.second ? std::vector{&task.input, &*task.second} : std::vector{&task.input};
}

}  // namespace tegula::ethos
