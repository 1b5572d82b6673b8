#include "runner.h"

#include <algorithm>
#include <unistd.h>

namespace tegula::python {
namespace {

std::vector<Signature::Array> arrays_of(const nb::list& list) {
  std::vector<Signature::Array> arrays;
  for (const nb::handle item : list) {
    Signature::Array& array = arrays.emplace_back(Signature::Array{item[0], item[1], item[2]});
    for (const nb::handle size : array.shape) array.sizes.push_back(nb::cast<Py_ssize_t>(size));
  }
  return arrays;
}

bool open_if_exact(View& view, PyObject* value, const Signature& signature,
                   const Signature::Array& expected) {
  return value != nullptr && nb::handle(value).type().is(signature.ndarray) &&
         nb::handle(value).attr(signature.dtype_key).is(expected.dtype) &&
         view.open(value, false) &&
         std::equal(view->shape, view->shape + view->ndim, expected.sizes.begin(),
                    expected.sizes.end()) &&
         reinterpret_cast<uintptr_t>(view->buf) % view->itemsize == 0;
}

// No binding may outlast the arrays.
class Unbinder {
 public:
  Unbinder(Context& context, size_t inputs, size_t outputs)
      : context_(context.handle()), inputs_(inputs), outputs_(outputs) {}
  Unbinder(const Unbinder&) = delete;
  Unbinder& operator=(const Unbinder&) = delete;
  ~Unbinder() {
    for (size_t i = 0; i < inputs_; ++i) tg_context_unbind(context_, TG_INPUT, i);
    for (size_t i = 0; i < outputs_; ++i) tg_context_unbind(context_, TG_OUTPUT, i);
  }

 private:
  tg_context* context_;
  size_t inputs_, outputs_;
};

tg_request of_session(tg_request request, int priority, uint32_t timeout_ms, bool is_profiled) {
  request.priority = static_cast<tg_priority>(priority);
  request.timeout_ms = timeout_ms;
  request.is_profiled = is_profiled;
  request.keeps_state = is_profiled;  // A session's profile is no step of its stream.
  return request;
}

// Python handles signals on the main thread alone, so no other need wait for the GIL.
int32_t has_handler_raised(void* /*data*/) {
  if (gettid() != getpid()) return 0;
  const nb::gil_scoped_acquire locked;
  return PyErr_CheckSignals();
}

}  // namespace

bool View::open(nb::handle object, bool is_writable) {
  const int flags = PyBUF_C_CONTIGUOUS | (is_writable ? PyBUF_WRITABLE : 0);
  if (PyObject_GetBuffer(object.ptr(), &buffer_, flags) == 0) return true;
  PyErr_Clear();
  buffer_ = {};
  return false;
}

void View::require(nb::handle object, bool is_writable) {
  if (!open(object, is_writable)) throw nb::type_error("expected bytes or a contiguous array");
}

void View::close() {
  if (buffer_.obj != nullptr) PyBuffer_Release(&buffer_);
}

Signature::Signature(int32_t shape_group, int32_t batch, const nb::list& input_list,
                     const nb::list& output_list)
    : request{.shape_group = shape_group, .batch = batch},
      inputs(arrays_of(input_list)),
      outputs(arrays_of(output_list)),
      ndarray(nb::module_::import_("numpy").attr("ndarray")),
      empty(nb::module_::import_("numpy").attr("empty")),
      dtype_key(nb::steal(PyUnicode_InternFromString("dtype"))) {}

void run_interruptibly(Context& context, tg_request request) {
  request.should_stop = has_handler_raised;
  try {
    const nb::gil_scoped_release unlocked;
    context.run(request);
  } catch (const Exception&) {
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    throw;
  }
}

nb::object run_arrays(Context& context, const Signature& signature, nb::handle feed, int priority,
                      uint32_t timeout_ms, bool is_profiled) {
  const size_t count = signature.inputs.size();
  if (!PyDict_CheckExact(feed.ptr()) || static_cast<size_t>(PyDict_Size(feed.ptr())) != count) {
    return nb::none();
  }
  std::vector<View> views(count + signature.outputs.size());
  for (size_t i = 0; i < count; ++i) {
    PyObject* value = PyDict_GetItem(feed.ptr(), signature.inputs[i].name.ptr());
    if (!open_if_exact(views[i], value, signature, signature.inputs[i])) return nb::none();
  }

  const Unbinder unbinder(context, count, signature.outputs.size());
  for (size_t i = 0; i < count; ++i) context.bind(TG_INPUT, i, views[i]->buf, views[i]->len);
  nb::list results;
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    const nb::object array =
        signature.empty(signature.outputs[i].shape, signature.outputs[i].dtype);
    results.append(array);
    View& view = views[count + i];
    view.require(array, true);
    context.bind(TG_OUTPUT, i, view->buf, view->len);
  }
  run_interruptibly(context, of_session(signature.request, priority, timeout_ms, is_profiled));
  return results;
}

void run_flexibly(Context& context, const nb::list& arrays, int priority, uint32_t timeout_ms,
                  bool is_profiled) {
  std::vector<View> views(arrays.size());
  const Unbinder unbinder(context, views.size(), 0);
  for (size_t i = 0; i < views.size(); ++i) {
    View& view = views[i];
    view.require(arrays[i], false);
    context.set_shape(i, {view->shape, view->shape + view->ndim});
    context.bind(TG_INPUT, i, view->buf, view->len);
  }
  run_interruptibly(context, of_session({}, priority, timeout_ms, is_profiled));
}

}  // namespace tegula::python
