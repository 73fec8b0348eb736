find_package(Python3 REQUIRED COMPONENTS Interpreter)

yoke_test(yoke_cli_test parts_test.cpp LINK yoke_chai)

add_library(faulty_plugin MODULE faulty_plugin.cpp)
target_link_libraries(faulty_plugin PRIVATE yoke::runtime)
add_library(columns_plugin MODULE columns_plugin.cpp)
target_link_libraries(columns_plugin PRIVATE yoke::runtime)
add_library(stale_plugin MODULE stale_plugin.cpp)

# Each script drives the program as a user does, with numpy as the oracle.
function(yoke_cli_script name script)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT YOKE=$<TARGET_FILE:yoke> TIMEOUT 600 ${ARGN})
endfunction()

# The program's default back end is oneTBB, whose synchronization ThreadSanitizer cannot see.
if(NOT YOKE_SANITIZE MATCHES thread)
  yoke_cli_script(Cli.Commands test_commands.py)
  yoke_cli_script(Cli.Imaging test_imaging.py)
  yoke_cli_script(Cli.Options test_options.py)
  yoke_cli_script(Cli.Inputs test_inputs.py)
  yoke_cli_script(Cli.Columns test_columns.py)
  yoke_cli_script(Cli.Axes test_axes.py)
  yoke_cli_script(Cli.Joint test_joint.py)
  yoke_cli_script(Cli.Terminal test_terminal.py)
  yoke_cli_script(Cli.Chai test_chai.py)
  yoke_cli_script(Cli.ChaiGallery test_chai_gallery.py)
  yoke_cli_script(Cli.Plugins test_plugins.py)
  yoke_cli_script(GpuCli.All test_gpu.py SKIP_RETURN_CODE 77)
  yoke_cli_script(GpuCli.ChaiGallery test_gpu_gallery.py SKIP_RETURN_CODE 77)
endif()
# A sanitizer's own memory and system calls would be counted.
if(NOT YOKE_SANITIZE)
  yoke_cli_script(Cli.Memory test_memory.py)
  yoke_cli_script(Cli.Limits test_limits.py)
  yoke_cli_script(Cli.Gem5SystemCalls test_gem5_system_calls.py)
endif()

add_test(NAME Workload.AWrongTypeGetsAReadableCompileError
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
          -I${PROJECT_SOURCE_DIR}/runtime/include -I${PROJECT_BINARY_DIR}/runtime/include
          -x c++ ${CMAKE_CURRENT_SOURCE_DIR}/wrong_workloads.inc)
set_tests_properties(Workload.AWrongTypeGetsAReadableCompileError PROPERTIES PASS_REGULAR_EXPRESSION
  "NoPlan.*needs `yoke::Plan plan.*WrongCpu.*CPU body is.*WrongGpu.*GPU body is.*\
WrongBeforeRun.*is const if.*NoBody.*needs a body")
