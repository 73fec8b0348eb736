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
