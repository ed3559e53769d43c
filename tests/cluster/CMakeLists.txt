cnum_test(rounds_test SOURCES rounds_test.cpp LIBRARIES cnum_backends cnum_cpu cnum_cuda cnum_mpi)

if(NOT TARGET cnum_transport)
  return()
endif()

# All ranks stay on this machine, however few cores it has.
set(mpirun mpirun -q --allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1
  --mca oob_tcp_if_include lo --mca plm isolated)

# Three ranks cut strips, and four a torus of 2 x 2. Open MPI does not free all its memory.
foreach(ranks 3 4)
  if(CNUM_SANITIZE AND ranks EQUAL 3)
    continue()
  endif()
  add_test(NAME differential_test_on_${ranks}_ranks COMMAND ${mpirun} -n ${ranks} $<TARGET_FILE:differential_test>)
  set_tests_properties(differential_test_on_${ranks}_ranks PROPERTIES
    ENVIRONMENT "CNUM_TEST_SEED=${ranks}000;ASAN_OPTIONS=detect_leaks=0" PROCESSORS 2)
endforeach()

add_test(NAME rounds_test_on_3_ranks COMMAND ${mpirun} -n 3 $<TARGET_FILE:rounds_test> --test-case=MPI*)
set_tests_properties(rounds_test_on_3_ranks PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

list(JOIN mpirun " " mpirun_line)
cnum_pytest(cluster_test --mpirun=${mpirun_line})
