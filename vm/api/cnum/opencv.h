// Between cv::Mat and cnum's cells. Values and the order of channels are kept: CDO's pictures are red, green and blue,
// with +1 for black, where cv::imread() gives blue, green and red, with 255 for white.
#pragma once

#include <cnum/cnum.h>

#include <opencv2/core.hpp>

namespace cnum {

// Of any depth. It serves as a CellView for as long as it lasts.
class MatView {
 public:
  explicit MatView(const cv::Mat& mat) : mat_(mat) {
    if (mat.dims != 2 || mat.empty()) throw Error("a cv::Mat must have two dimensions and some cells");
    if (mat.depth() != CV_32F && mat.depth() != CV_64F && mat.depth() != CV_32S) mat.convertTo(mat_, CV_64F);
  }

  CellView view() const {
    CellView cells{mat_.ptr<double>(), mat_.rows, mat_.cols, mat_.channels()};
    if (mat_.depth() == CV_32F) cells.data = mat_.ptr<float>();
    if (mat_.depth() == CV_32S) cells.data = mat_.ptr<std::int32_t>();
    cells.strides[0] = static_cast<std::int64_t>(mat_.step1());
    return cells;
  }

 private:
  cv::Mat mat_;
};

// Of depth CV_32F, or CV_64F from a machine in f64.
inline cv::Mat to_mat(const Cells& cells) {
  if (cells.channels > CV_CN_MAX) throw Error("a cv::Mat holds at most " + std::to_string(CV_CN_MAX) + " channels");
  const auto height = static_cast<int>(cells.height);
  const auto width = static_cast<int>(cells.width);
  std::vector<cv::Mat> planes;
  std::visit(
      [&](const auto& values) {
        const cv::Mat all(values);
        for (int channel = 0; channel < cells.channels && height > 0; ++channel) {
          planes.push_back(all.rowRange(channel * height * width, (channel + 1) * height * width).reshape(1, height));
        }
      },
      cells.values);
  cv::Mat mat;
  if (!planes.empty()) cv::merge(planes, mat);
  return mat;
}

// A cv::Mat has no booleans, so `truth` is how a mask becomes a truth image.
inline void set(Machine& machine, const std::string& name, const cv::Mat& mat, bool truth = false) {
  const MatView held(mat);
  CellView cells = held.view();
  cells.truth = truth;
  machine.set(name, cells);
}

inline cv::Mat get_mat(const Machine& machine, const std::string& name) {
  const Register value = machine.get(name);
  if (!std::holds_alternative<Cells>(value)) throw Error("the register '" + name + "' holds no image");
  return to_mat(std::get<Cells>(value));
}

inline GeneCall::Template to_template(const cv::Mat& weights) {
  const cv::Mat_<double> doubles = weights;
  return {doubles.rows, {doubles.begin(), doubles.end()}};
}

// Takes `state` from X0 to x at the end, and returns y.
inline cv::Mat run_gene(Machine& machine, const GeneCall& gene, const cv::Mat& input, cv::Mat& state) {
  const GeneResult result = machine.run_gene(gene, MatView(input).view(), MatView(state).view());
  state = to_mat(result.state);
  return to_mat(result.output);
}

}  // namespace cnum
