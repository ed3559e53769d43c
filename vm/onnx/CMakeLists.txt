add_library(cnum_onnx STATIC
  channels.cpp fusion.cpp invocation.cpp lowering.cpp model.cpp network.cpp plan.cpp recipe.cpp scheduler.cpp
  side_file.cpp store.cpp survey.cpp tensor.cpp ties.cpp
  operators/cellwise.cpp operators/gaussian.cpp operators/logic.cpp operators/moves.cpp operators/operators.cpp
  operators/resize.cpp operators/shapes.cpp operators/sums.cpp operators/transposed.cpp operators/windows.cpp)
target_link_libraries(cnum_onnx PUBLIC cnum_interface PRIVATE cnum_io fmt::fmt)
cnum_warnings(cnum_onnx)
cnum_seldom_run(cnum_onnx)
add_subdirectory(reader)
