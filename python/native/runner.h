#pragma once

#include <vector>

#include <nanobind/nanobind.h>
#include <tegula/tegula.hpp>

namespace tegula::python {

namespace nb = nanobind;

/// An object's bytes, if they lie dense in row-major order; they stay put while this lives.
class View {
 public:
  View() = default;
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  ~View() { close(); }

  bool open(nb::handle object, bool is_writable);
  /// Throws where `open` gives false.
  void require(nb::handle object, bool is_writable);
  void close();

  const Py_buffer* operator->() const { return &buffer_; }

 private:
  Py_buffer buffer_{};
};

/// One shape group and batch: which arrays go in, and which to make for the outputs.
struct Signature {
  struct Array {
    nb::object name, dtype, shape;
    std::vector<Py_ssize_t> sizes;
  };

  /// Each list holds (name, dtype, shape).
  Signature(int32_t shape_group, int32_t batch, const nb::list& input_list,
            const nb::list& output_list);

  tg_request request{};
  std::vector<Array> inputs, outputs;
  nb::object ndarray, empty;  // NumPy's.
  nb::object dtype_key;
};

/// Runs without the GIL. On the main thread, Python's signal handlers run meanwhile; one that
/// raises stops the request, and its exception is thrown from here.
void run_interruptibly(Context& context, tg_request request);

/// Runs on the feed's arrays in place, and gives new ones. Gives None, having done nothing, unless
/// the feed is a dict of exactly the signature's arrays.
nb::object run_arrays(Context& context, const Signature& signature, nb::handle feed, int priority,
                      uint32_t timeout_ms, bool is_profiled);

/// Runs a flexible context on the arrays in place, which have the inputs' types and order. The
/// outputs stay in the context.
void run_flexibly(Context& context, const nb::list& arrays, int priority, uint32_t timeout_ms,
                  bool is_profiled);

}  // namespace tegula::python
