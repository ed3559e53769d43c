#include <cnum/cnum.h>
#include <cnum/cnum_c.h>

#include <algorithm>

namespace {

thread_local std::string last_error;

cnum::CellView view_of(const cnum_image& image) {
  if (image.cells == nullptr) throw cnum::Error("an image's cells are NULL");
  return {image.cells, image.height, image.width, image.channels};
}

void copy_to(const cnum::Cells& cells, const cnum_image& image) {
  if (image.cells == nullptr || cells.height != image.height || cells.width != image.width ||
      cells.channels != image.channels) {
    throw cnum::Error("the cnum_image must have room for " + std::to_string(cells.height) + " x " +
                      std::to_string(cells.width) + " x " + std::to_string(cells.channels) + " cells, and say so");
  }
  const auto& values = std::get<std::vector<float>>(cells.values);
  const std::int64_t pixels = cells.height * cells.width;
  for (std::int64_t at = 0; at < pixels * cells.channels; ++at)
    image.cells[at % pixels * cells.channels + at / pixels] = values[at];
}

template <class Work>
int status_of(const Work& work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    last_error = error.what();
    return 1;
  }
}

template <class Kind>
Kind register_of(const cnum::Machine& machine, const std::string& name, const char* kind) {
  cnum::Register value = machine.get(name);
  if (!std::holds_alternative<Kind>(value)) throw cnum::Error("the register '" + name + "' holds no " + kind);
  return std::get<Kind>(std::move(value));
}

}  // namespace

// Watches only while it has a callback.
struct CallbackWatcher final : cnum::Watcher {
  std::int64_t on_step(const cnum::Step& step) override {
    if (callback == nullptr) return kAtTheEnd;
    std::array<std::vector<float>, 2> room;
    std::array<cnum_image, 2> images{};
    for (const int i : {0, 1}) {
      const cnum::Cells cells = step.image(i == 0 ? cnum::Step::Part::state : cnum::Step::Part::output).value();
      room[i].resize(step.cells);
      images[i] = {room[i].data(), static_cast<int>(cells.height), static_cast<int>(cells.width),
                   static_cast<int>(cells.channels)};
      copy_to(cells, images[i]);
    }
    if (callback(step.time(), images.data(), &images[1], user) != 0) throw cnum::Interrupted();
    return 1;
  }
  bool wants_images() const override { return callback != nullptr; }

  cnum_step_callback callback = nullptr;
  void* user = nullptr;
};

struct cnum_machine {
  cnum::Machine machine;
  std::shared_ptr<CallbackWatcher> watcher = std::make_shared<CallbackWatcher>();
};

namespace {

cnum_machine* create(const char* backend, std::optional<int> device) {
  std::unique_ptr<cnum_machine> made;
  const int status = status_of([&] {
    cnum::Options options{.device = device};
    if (backend != nullptr) options.set("backend", backend);
    made.reset(new cnum_machine{cnum::Machine(options)});
    made->machine.watch(made->watcher);
  });
  return status == 0 ? made.release() : nullptr;
}

}  // namespace

const char* cnum_error(void) { return last_error.c_str(); }

cnum_machine* cnum_create(const char* backend) { return create(backend, std::nullopt); }

cnum_machine* cnum_create_on_device(const char* backend, int device) { return create(backend, device); }

void cnum_release(cnum_machine* machine) { delete machine; }

int cnum_run(cnum_machine* machine, const char* script) {
  return status_of([&] { machine->machine.run(script); });
}

int cnum_set_number(cnum_machine* machine, const char* name, double number) {
  return status_of([&] { machine->machine.set(name, number); });
}

int cnum_get_number(cnum_machine* machine, const char* name, double* number) {
  return status_of([&] { *number = register_of<double>(machine->machine, name, "number"); });
}

int cnum_set_image(cnum_machine* machine, const char* name, const cnum_image* image) {
  return status_of([&] { machine->machine.set(name, view_of(*image)); });
}

int cnum_get_image(cnum_machine* machine, const char* name, cnum_image* image) {
  return status_of([&] {
    const auto cells = register_of<cnum::Cells>(machine->machine, name, "image");
    if (image->cells != nullptr) return copy_to(cells, *image);
    *image = {nullptr, static_cast<int>(cells.height), static_cast<int>(cells.width), static_cast<int>(cells.channels)};
  });
}

int cnum_run_gene(cnum_machine* machine, const cnum_gene* gene, const cnum_image* input, cnum_image* state,
                  cnum_image* output, cnum_step_callback callback, void* user) {
  machine->watcher->callback = callback;
  machine->watcher->user = user;
  const int status = status_of([&] {
    const auto template_of = [&](const double* weights) -> cnum::GeneCall::Template {
      if (weights == nullptr) return {};
      return {gene->side, {weights, weights + std::int64_t{gene->side} * gene->side}};
    };
    const auto unless_zero = [](double number) { return number != 0 ? std::optional(number) : std::nullopt; };
    const cnum::GeneCall call{gene->name != nullptr ? gene->name : "",
                              gene->z,
                              template_of(gene->feedback),
                              template_of(gene->control),
                              unless_zero(gene->time),
                              unless_zero(gene->dt),
                              gene->options != nullptr ? gene->options : ""};
    const cnum::GeneResult result = machine->machine.run_gene(call, view_of(*input), view_of(*state));
    copy_to(result.output, *output);
    copy_to(result.state, *state);
  });
  machine->watcher->callback = nullptr;
  return status;
}

void cnum_bipolar_threshold(cnum_image* image, float threshold) {
  float* const end = image->cells + std::int64_t{image->height} * image->width * image->channels;
  std::transform(image->cells, end, image->cells, [&](float cell) { return cell > threshold ? 1.0F : -1.0F; });
}
