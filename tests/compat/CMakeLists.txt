# Programs as they stood at a release, in a folder named after its commit. They are never edited: if
# one stops building or changes its result, the release's API has been broken.

# yoke_frozen(NAME OUTPUT file... [CUDA file...]): it must print what the pattern OUTPUT matches.
function(yoke_frozen name output)
  add_executable(compat-${name})
  yoke_sources(compat-${name} ${ARGN})
  target_link_libraries(compat-${name} PRIVATE yoke::workloads)
  add_test(NAME Compat.${name} COMMAND compat-${name})
  if(output)
    set_tests_properties(Compat.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
  endif()
endfunction()

yoke_frozen(every-header "" 96b7c88/every_header.cpp)
yoke_frozen(first "^335544320 268435456 268435456 201326592 " 96b7c88/first.cpp)
yoke_frozen(jit "^837799 takes 524 steps" 96b7c88/jit.cpp)
yoke_frozen(lambda "^sum 1.64493, " 96b7c88/lambda.cu)
yoke_cuda_or_cxx(96b7c88/lambda.cu)
yoke_frozen(lines "^1000000 lines; " 96b7c88/lines/main.cpp CUDA 96b7c88/lines/gpu.cu)

add_library(compat-threshold MODULE)
yoke_sources(compat-threshold 96b7c88/threshold/cpu.cpp 96b7c88/threshold/plugin.cpp
             CUDA 96b7c88/threshold/gpu.cu)
target_link_libraries(compat-threshold PRIVATE yoke::runtime)
add_test(NAME Compat.threshold
         COMMAND yoke --plugin $<TARGET_FILE:compat-threshold> threshold --size 100000 --verify
                 --device emulated --policy dynamic)

# The test program takes its GPU body from this plugin, so that nvcc compiles that once.
add_library(compat-lines-plugin SHARED)
yoke_sources(compat-lines-plugin d06e6e2/lines/plugin.cpp CUDA d06e6e2/lines/gpu.cu)
target_link_libraries(compat-lines-plugin PRIVATE yoke::runtime)
target_compile_options(compat-lines-plugin PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
add_test(NAME CompatD06e6e2.Plugin
         COMMAND yoke --plugin $<TARGET_FILE:compat-lines-plugin> lines --format raw --dtype u8
                 ${CMAKE_CURRENT_SOURCE_DIR}/d06e6e2/lines/three.txt --verify)
set_tests_properties(CompatD06e6e2.Plugin PROPERTIES PASS_REGULAR_EXPRESSION "(^|\n)3 lines\n")

yoke_test(compat_d06e6e2_test d06e6e2/loops.cu d06e6e2/snippets.cpp
          LINK yoke::io compat-lines-plugin)
yoke_cuda_or_cxx(d06e6e2/loops.cu)

if(YOKE_WHEEL_SITE)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME CompatD06e6e2.Python
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/d06e6e2/examples.py
                   $<TARGET_FILE:compat-lines-plugin>)
  set_tests_properties(CompatD06e6e2.Python PROPERTIES ENVIRONMENT PYTHONPATH=${YOKE_WHEEL_SITE})
endif()
