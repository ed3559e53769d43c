// What a model costs: the operations of its plan. test_networks.py checks what the fused plans compute.
#include <doctest/doctest.h>

#include <array>

#include "tests/backends/dice.h"
#include "tests/onnx/cases.h"
#include "vm/onnx/network.h"

namespace cnum::test {
namespace {

using onnx::Dims;

// Each node reads the last one's result, unless it is told otherwise. The input is called "x".
class Chain {
 public:
  std::string weights(const Dims& dims) {
    std::vector<double> cells(onnx::cells_of(dims));
    for (double& cell : cells) cell = dice_.real(0.5, 1);
    return add_constant(onnx::constant(dims, cells));
  }
  std::string list(const Dims& values) { return add_constant(list_of(values)); }

  std::string then(const std::string& type, std::vector<std::string> others = {},
                   const std::map<std::string, Dims>& attributes = {}) {
    others.insert(others.begin(), last_);
    last_ = "node" + std::to_string(model_.nodes.size());
    onnx::Node& node = model_.nodes.emplace_back(onnx::Node{type, others, {last_}});
    for (const auto& [name, values] : attributes) node.attributes[name] = list_of(values);
    return last_;
  }
  void go_back_to(const std::string& name) { last_ = name; }
  void normalise(Index channels) {
    then("BatchNormalization", {weights({channels}), weights({channels}), weights({channels}), weights({channels})});
  }

  const onnx::Model& model() {
    model_.outputs = {last_};
    return model_;
  }
  onnx::Network network() { return {model(), "", *backend_, Precision::f32}; }

  std::string operations(const Shape& input) {
    constexpr std::array kNames{"layer", "map", "pool", "move", "reduce", "resample", "product"};
    onnx::Network planned = network();
    std::string text;
    for (const onnx::Plan::Action& action : planned.plan_for(input).actions) {
      text += (text.empty() ? "" : " ") + std::string(kNames.at(action.operation.index()));
    }
    return text;
  }

 private:
  static onnx::Tensor list_of(const Dims& values) {
    return onnx::constant({std::ssize(values)}, {values.begin(), values.end()}, onnx::Element::whole);
  }
  std::string add_constant(const onnx::Tensor& tensor) {
    return model_.constants.emplace("constant" + std::to_string(model_.constants.size()), tensor).first->first;
  }

  onnx::Model model_{.opset = 13, .inputs = {{"x"}}};
  std::string last_ = "x";
  Dice dice_{1};
  std::unique_ptr<Backend> backend_ = backend_named("ref");
};

}  // namespace

TEST_CASE("a network of the speed-sign detector's shapes is four layers") {
  Chain chain;
  for (const Dims& dims : {Dims{6, 1, 6, 6}, Dims{16, 6, 6, 6}, Dims{80, 8, 5, 5}, Dims{8, 80, 1, 1}}) {
    const Index stride = dims[2] == 6 ? 2 : 1;
    chain.then("Conv", {chain.weights(dims), chain.weights({dims[0]})},
               {{"strides", {stride, stride}}, {"group", {dims[0] == 80 ? 2 : 1}}});
    if (dims[0] != 8) chain.then("Sigmoid");
  }
  CHECK(chain.operations({720, 1280}) == "layer layer layer layer");
  CHECK(chain.operations({32, 32, 5, 5}) == "layer layer layer layer");
}

TEST_CASE("a convolution takes in padding, a normalisation, factors, offsets and an activation") {
  Chain chain;
  chain.then("Pad", {chain.list({0, 0, 0, 1, 0, 0, 2, 1})});
  chain.then("Conv", {chain.weights({4, 3, 3, 3})});
  chain.then("Add", {chain.weights({4, 1, 1})});
  chain.normalise(4);
  chain.then("Dropout");
  chain.then("Div", {chain.weights({})});
  chain.then("Relu");
  CHECK(chain.operations({8, 9, 3}) == "layer");
  chain.then("Mul", {chain.weights({})});
  CHECK(chain.operations({8, 9, 3}) == "layer map");
}

TEST_CASE("a normalisation and a Relu on their own are one pass") {
  Chain chain;
  chain.normalise(3);
  chain.then("Relu");
  CHECK(chain.operations({8, 9, 3}) == "layer");
}

TEST_CASE("cell functions are one map, though they branch and join") {
  Chain chain;
  const std::string sums = chain.then("Conv", {chain.weights({3, 3, 1, 1})});
  chain.then("Sigmoid");
  const std::string swish = chain.then("Mul", {sums});
  chain.then("Tanh");
  chain.then("Sum", {swish, "x"});
  chain.then("LeakyRelu");
  CHECK(chain.operations({8, 9, 3}) == "layer map");
}

TEST_CASE("a Reshape is no copy") {
  Chain chain;
  SUBCASE("in a classifier") {
    chain.then("MaxPool", {}, {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}});
    chain.then("Flatten");
    chain.then("Gemm", {chain.weights({48, 10}), chain.weights({10})});
    chain.then("Relu");
    CHECK(chain.operations({8, 8, 3}) == "pool product map");
  }
  SUBCASE("in a channel shuffle") {
    chain.then("Reshape", {chain.list({1, 2, 3, 8, 9})});
    chain.then("Transpose", {}, {{"perm", {0, 2, 1, 3, 4}}});
    chain.then("Reshape", {chain.list({1, 6, 8, 9})});
    chain.then("Conv", {chain.weights({3, 6, 1, 1})});
    CHECK(chain.operations({8, 9, 6}) == "move layer");
  }
  SUBCASE("whose sides are worked out from the input's") {
    chain.then("Shape");
    chain.then("Gather", {chain.list({1})});
    const std::string sides = chain.then("Concat", {chain.list({-1})}, {{"axis", {0}}});
    chain.go_back_to("x");
    chain.then("Reshape", {sides});
    chain.then("ReduceMean", {}, {{"axes", {1}}});
    CHECK(chain.operations({8, 9, 6}) == "reduce");
  }
}

TEST_CASE("a transposed convolution uses each weight once for each input cell") {
  Chain chain;
  chain.then("ConvTranspose", {chain.weights({3, 5, 4, 4})}, {{"strides", {2, 2}}, {"pads", {1, 1, 1, 1}}});
  chain.normalise(5);
  chain.then("Relu");
  CHECK(chain.operations({8, 9, 3}) == "layer layer layer layer move");
  const Dims input{1, 3, 8, 9};
  const onnx::Lowered lowered = onnx::lower(chain.model(), {&input, 1});
  Index multiplications = 0;
  for (const onnx::Task& task : lowered.tasks) {
    if (const auto* layer = std::get_if<Convolution>(&task.operation)) {
      multiplications += std::ssize(layer->weights) * task.dims[2] * task.dims[3];
    }
  }
  CHECK(multiplications == 3 * 5 * 4 * 4 * 8 * 9);
}

TEST_CASE("plans are kept, share their layers, and free each array after its last reader") {
  Chain chain;
  const std::string first = chain.then("Conv", {chain.weights({1, 1, 3, 3})});
  chain.then("Conv", {chain.weights({1, 1, 1, 1})});
  chain.then("Add", {first});
  onnx::Network network = chain.network();
  const onnx::Plan* small = &network.plan_for({8, 8});
  const std::vector<onnx::Plan::Action> actions = small->actions;
  CHECK(std::get<0>(network.plan_for({20, 30}).actions[0].operation) == std::get<0>(actions[0].operation));
  CHECK(&network.plan_for({8, 8}) == small);
  REQUIRE(actions.size() == 3);
  CHECK(actions[1].spent.empty());
  CHECK(actions[2].spent == std::vector{actions[1].output, actions[0].output});
}

}  // namespace cnum::test
