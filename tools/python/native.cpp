// cnum._native: the C++ library as Python sees it. cnum/__init__.py makes it pleasant.
#include <cnum/cnum.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <mutex>

#include "tools/python/arrays.h"
#include "tools/python/listening.h"

namespace py = pybind11;

namespace {

using cnum::python::Listening;
using cnum::python::PythonStream;

class NativeMachine {
 public:
  NativeMachine(const std::map<std::string, std::string>& texts, std::vector<std::string> include_folders, bool report,
                bool execute_pes)
      : machine_([&] {
          cnum::Options options{.execute_pes = execute_pes,
                                .include_folders = std::move(include_folders),
                                .report = report,
                                .out = &out_,
                                .warnings = &warnings_};
          for (const auto& [name, text] : texts) options.set(name, text);
          return options;
        }()) {
    machine_.watch(listening_);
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
      std::exchange(listening_->raised, std::nullopt).value().restore();
      throw py::error_already_set();
    }
  }

  void run(const cnum::CompiledScript& script, const std::vector<std::string>& arguments, const py::object& on_step,
           const py::object& display) {
    const Listening::Listeners listeners{on_step.is_none() ? py::handle() : py::handle(on_step),
                                         display.is_none() ? py::handle() : py::handle(display)};
    with_machine([&](cnum::Machine& machine) {
      const Listening::Listeners outer = std::exchange(listening_->listeners, listeners);
      const std::shared_ptr<void> when_done(nullptr, [&](void*) { listening_->listeners = outer; });
      machine.run(script, arguments);
    });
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

  py::object get(const std::string& name) {
    if (const auto shared = with_machine([&](const cnum::Machine& machine) { return machine.share(name); }))
      return cnum::python::image_of(*shared);
    const cnum::Register value = with_machine([&](const cnum::Machine& machine) { return machine.get(name); });
    if (const auto* number = std::get_if<double>(&value)) return py::float_(*number);
    return cnum::python::text_of(std::get<std::string>(value));
  }

 private:
  // Both are looked up each time, as tests and notebooks replace them.
  PythonStream out_{[](const py::str& text) { py::module_::import("sys").attr("stdout").attr("write")(text); }};
  PythonStream warnings_{[](const py::str& text) { py::module_::import("cnum._messages").attr("warn")(text); }};
  std::shared_ptr<Listening> listening_ = std::make_shared<Listening>();
  std::recursive_mutex mutex_;
  cnum::Machine machine_;
};

}  // namespace

PYBIND11_MODULE(_native, module) {
  using cnum::Machine;
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const cnum::Error& fault) {
      const py::object type = py::module_::import("cnum._messages").attr("Error");
      PyErr_SetObject(type.ptr(), type(cnum::python::text_of(cnum::message_of(fault)), fault.line, fault.column).ptr());
    }
  });
  module.def("version", cnum::version);
  module.def("help_on", [](const std::string& name) { return cnum::help_on(name); });
  py::class_<cnum::CompiledScript>(module, "Script").def("disassembly", &cnum::CompiledScript::disassembly);
  py::class_<NativeMachine>(module, "Machine")
      .def(py::init<const std::map<std::string, std::string>&, std::vector<std::string>, bool, bool>())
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
      .def("run", &NativeMachine::run)
      .def("set_cells", &NativeMachine::set_cells<float>)
      .def("set_cells", &NativeMachine::set_cells<double>)
      .def("set_cells", &NativeMachine::set_cells<bool>)
      .def("set_cells", &NativeMachine::set_cells<std::int64_t>)
      .def("set_cells", &NativeMachine::set_cells<std::uint64_t>)
      .def("set_cells", &NativeMachine::set_cells<std::int32_t>)
      .def("set_cells", &NativeMachine::set_cells<std::uint8_t>)
      .def("set_cells", &NativeMachine::set_cells<std::int16_t>)
      .def("set_cells", &NativeMachine::set_cells<std::uint16_t>)
      .def("help_on",
           [](NativeMachine& self, const std::string& name) {
             return self.with_machine([&](const Machine& machine) { return machine.help_on(name); });
           })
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
