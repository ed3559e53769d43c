#include <cnum/opencv.h>

#include <iostream>

int main(int /*argc*/, char** argv) {
  cnum::Machine machine;
  machine.run(machine.compile({"INPUT $1 picture"}), {argv[1]});
  const cv::Mat picture = cnum::get_mat(machine, "picture");

  std::int64_t steps = 0;
  machine.on_each_step([&](const cnum::Step& step) { steps = step.taken; });
  cnum::GeneCall copy;
  copy.control = cnum::to_template(cv::Mat(1, 1, CV_32F, 1));
  copy.time = 0.5;
  cv::Mat state = cv::Mat::zeros(picture.size(), CV_32F);
  std::cout << cv::countNonZero(cnum::run_gene(machine, copy, picture, state) > 0) << " cells, " << steps << " steps\n";

  try {
    machine.run("PRINT nothing");
  } catch (const cnum::Error&) {
    return 0;
  }
  return 1;
}
