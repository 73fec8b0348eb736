add_subdirectory(observe)
add_subdirectory(jit)

yoke_test(algorithm_test algorithm_test.cpp loop_programs.cu
          CUDA collective_kernel.cu collective_test.cpp LINK yoke_test_support)
yoke_cuda_or_cxx(loop_programs.cu)
add_subdirectory(core)
add_subdirectory(arrays)
add_subdirectory(chains)
add_subdirectory(compose)

# yoke_wrong_loop(CASE REGEX COMPILER...): that case of wrong_loops.inc gives a single error.
function(yoke_wrong_loop case regex)
  add_test(NAME LoopCompileError.${case}
           COMMAND ${ARGN} -std=c++20 -D${case} -I${PROJECT_SOURCE_DIR}/runtime/include
                   -I${PROJECT_BINARY_DIR}/runtime/include ${CMAKE_CURRENT_SOURCE_DIR}/wrong_loops.inc)
  set_tests_properties(LoopCompileError.${case} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${regex}"
                                                           FAIL_REGULAR_EXPRESSION "error: .*error: ")
endfunction()

if(NOT YOKE_SANITIZE)
  yoke_wrong_loop(WRONG_BODY "takes a std::uint64_t for each axis" ${CMAKE_CXX_COMPILER} -fsyntax-only -x c++)
endif()
if(YOKE_BUILT_WITH_CUDA)
  set(nvcc ${CMAKE_CUDA_COMPILER} --extended-lambda --expt-relaxed-constexpr -ptx -o /dev/null -x cu)
  yoke_wrong_loop(UNMARKED_LAMBDA "needs YOKE_HD" ${nvcc})
  yoke_wrong_loop(UNMARKED_FUNCTOR "calling a __host__ function" ${nvcc})
  yoke_wrong_loop(UNMARKED_CALLEE "on_the_host" ${nvcc})
endif()
