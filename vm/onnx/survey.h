#pragma once

#include <string>

#include "vm/onnx/model.h"

namespace cnum::onnx {

// The part of the model that gives the tensor `output`, which is then its one output. An empty name stands for the
// only output. What nothing reads loses its name. Throws Error if the graph is broken, or with a list of all that this
// part needs and cnum lacks.
Model part_for(Model model, std::string output);

// "a", "b" and "c"
std::string name_list(const std::vector<std::string>& names);

}  // namespace cnum::onnx
