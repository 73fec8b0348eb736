yoke_test(stream_test read_input_test.cpp LINK yoke::workloads yoke_test_support)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(harness PYTHONPATH=set:${CMAKE_CURRENT_SOURCE_DIR}/../cli)
if(NOT YOKE_SANITIZE MATCHES thread)
  yoke_cli_script(Stream.Files test_stream.py ENVIRONMENT_MODIFICATION ${harness})
  yoke_cli_script(Stream.SeveralDevices test_devices.py ENVIRONMENT_MODIFICATION ${harness})
  yoke_cli_script(GpuStream.All test_gpu_stream.py ENVIRONMENT_MODIFICATION ${harness}
                  SKIP_RETURN_CODE 77)
endif()
if(NOT YOKE_SANITIZE)
  yoke_cli_script(Stream.Memory test_stream_memory.py ENVIRONMENT_MODIFICATION ${harness})
endif()
