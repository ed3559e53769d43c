// cnum._native: the C++ library as Python sees it. cnum/__init__.py makes it pleasant.
#include <cnum/cnum.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <mutex>
#include <ostream>

namespace py = pybind11;

namespace {

// Hands each line to a stream of Python's, which is looked up each time, as tests and notebooks replace them.
class PythonStream final : private std::streambuf, public std::ostream {
 public:
  explicit PythonStream(const char* name) : std::ostream(this), name_(name) { exceptions(badbit); }

 private:
  std::streamsize xsputn(const char* text, std::streamsize count) override {
    line_.append(text, count);
    if (line_.ends_with('\n')) sync();
    return count;
  }
  int overflow(int letter) override {
    const auto character = static_cast<char>(letter);
    return letter == EOF ? 0 : static_cast<int>(xsputn(&character, 1));
  }
  int sync() override {
    if (line_.empty()) return 0;
    const py::gil_scoped_acquire gil;
    const py::bytes bytes(std::exchange(line_, {}));
    py::module_::import("sys").attr(name_).attr("write")(bytes.attr("decode")("utf-8", "replace"));
    return 0;
  }

  const char* name_;
  std::string line_;
};

// Python runs its signal handlers only when asked to.
class Signals final : public cnum::Watcher {
 public:
  bool wants_images() const override { return false; }

  void on_run() override { due_ = std::chrono::steady_clock::now() + kApart; }
  void on_pulse() override {
    if (std::chrono::steady_clock::now() < due_) return;
    const py::gil_scoped_acquire gil;
    on_run();
    if (PyErr_CheckSignals() == 0) return;
    raised.emplace();
    throw cnum::Interrupted();
  }

  std::optional<py::error_already_set> raised;

 private:
  static constexpr std::chrono::milliseconds kApart{100};  // Taking the GIL from a busy thread takes 5 ms.

  std::chrono::steady_clock::time_point due_;
};

class NativeMachine {
 public:
  NativeMachine(const std::map<std::string, std::string>& texts, std::vector<std::string> include_folders, bool report)
      : machine_([&] {
          cnum::Options options{
              .include_folders = std::move(include_folders), .report = report, .out = &out_, .warnings = &warnings_};
          for (const auto& [name, text] : texts) options.set(name, text);
          return options;
        }()) {
    machine_.watch(signals_);
  }

  // Without the GIL, and one thread at a time.
  template <class Work>
  auto with_machine(const Work& work) {
    try {
      const py::gil_scoped_release no_gil;
      const std::lock_guard lock(mutex_);
      out_.clear();
      warnings_.clear();
      return work(machine_);
    } catch (const cnum::Interrupted&) {
      std::exchange(signals_->raised, std::nullopt).value().restore();
      throw py::error_already_set();
    }
  }

  // Of the axes (channel, row, column), aligned.
  template <class Cell>
  void set_cells(const std::string& name, const py::array_t<Cell, 0>& array, std::int64_t filters) {
    const auto stride = [&](int axis) { return array.strides(axis) / py::ssize_t{sizeof(Cell)}; };
    const cnum::CellView cells{
        array.data(), array.shape(1), array.shape(2), array.shape(0), {stride(1), stride(2), stride(0)},
        false,        filters};
    with_machine([&](cnum::Machine& machine) { machine.set(name, cells); });
  }

  // An image comes as (its array of those axes, its filters, whether it is a truth image).
  py::object get(const std::string& name) {
    cnum::Register value = with_machine([&](const cnum::Machine& machine) { return machine.get(name); });
    if (const auto* number = std::get_if<double>(&value)) return py::float_(*number);
    if (const auto* text = std::get_if<std::string>(&value)) return py::bytes(*text).attr("decode")("utf-8", "replace");
    auto* cells = new cnum::Cells(std::get<cnum::Cells>(std::move(value)));
    const py::capsule owner(cells, [](void* held) { delete static_cast<cnum::Cells*>(held); });
    const auto array_of = [&](const auto& values) {
      return py::array({cells->channels, cells->height, cells->width}, values.data(), owner);
    };
    return py::make_tuple(std::visit(array_of, cells->values), cells->filters, cells->truth);
  }

 private:
  PythonStream out_{"stdout"};
  PythonStream warnings_{"stderr"};
  std::shared_ptr<Signals> signals_ = std::make_shared<Signals>();
  std::recursive_mutex mutex_;
  cnum::Machine machine_;
};

}  // namespace

PYBIND11_MODULE(_native, module) {
  using cnum::Machine;
  static const py::handle error = py::exception<cnum::Error>(module, "Error").release();
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const cnum::Error& fault) {
      PyErr_SetObject(error.ptr(), py::bytes(cnum::message_of(fault)).attr("decode")("utf-8", "replace").ptr());
    }
  });
  module.def("version", cnum::version);
  module.def("help_on", [](const std::string& name) { return cnum::help_on(name); });
  py::class_<cnum::CompiledScript>(module, "Script").def("disassembly", &cnum::CompiledScript::disassembly);
  py::class_<NativeMachine>(module, "Machine")
      .def(py::init<const std::map<std::string, std::string>&, std::vector<std::string>, bool>())
      .def("compile",
           [](NativeMachine& self, const std::string& script, bool is_file,
              const std::map<std::string, std::string>& parameters, const std::vector<std::string>& inputs) {
             return self.with_machine([&](Machine& machine) {
               cnum::Source source = is_file ? cnum::Source::from_file(script) : cnum::Source{script};
               source.parameters = parameters;
               source.inputs = inputs;
               return machine.compile(source);
             });
           })
      .def("run",
           [](NativeMachine& self, const cnum::CompiledScript& script, const std::vector<std::string>& arguments) {
             self.with_machine([&](Machine& machine) { machine.run(script, arguments); });
           })
      .def("set_cells", &NativeMachine::set_cells<float>)
      .def("set_cells", &NativeMachine::set_cells<double>)
      .def("set_cells", &NativeMachine::set_cells<bool>)
      .def("set_cells", &NativeMachine::set_cells<std::int64_t>)
      .def("set_cells", &NativeMachine::set_cells<std::uint64_t>)
      .def("set_value",
           [](NativeMachine& self, const std::string& name, const std::variant<double, std::string>& value) {
             self.with_machine(
                 [&](Machine& machine) { std::visit([&](const auto& held) { machine.set(name, held); }, value); });
           })
      .def("get", &NativeMachine::get)
      .def("erase", [](NativeMachine& self,
                       const std::string& name) { self.with_machine([&](Machine& machine) { machine.erase(name); }); })
      .def("registers",
           [](NativeMachine& self) {
             return self.with_machine([](const Machine& machine) { return machine.registers(); });
           })
      .def("report", [](NativeMachine& self) {
        return self.with_machine([](const Machine& machine) { return machine.report(); });
      });
}
