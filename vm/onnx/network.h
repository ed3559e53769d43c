// An ONNX model that runs on registers:
//
//   file --reader--> Model --survey--> the needed part --lowering--> tasks --scheduler--> Plan
//
// The first two are done once, and the others once for each shape of input.
#pragma once

#include <list>
#include <string>
#include <utility>

#include "vm/onnx/model.h"
#include "vm/onnx/plan.h"
#include "vm/onnx/store.h"

namespace cnum::onnx {

// It must not outlive its back end. Errors give the cause alone; the caller adds the file's name.
class Network {
 public:
  // `output` is as for part_for(), and `any_size` as in Feeding.
  Network(Model model, const std::string& output, Backend& backend, Precision precision, bool any_size = false);

  // Valid until the next call.
  const Plan& plan_for(const Shape& input);
  // `input` has the network's precision.
  ArrayPtr run(const ArrayPtr& input);

 private:
  Model model_;
  Store store_;
  bool any_size_;
  std::list<std::pair<Shape, Plan>> plans_;  // The last used is first.
  bool computes_integers_ = false;
};

}  // namespace cnum::onnx
