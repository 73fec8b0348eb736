find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(imports "PYTHONPATH=set:${YOKE_WHEEL_SITE}:${CMAKE_CURRENT_SOURCE_DIR}/../cli")
yoke_cli_script(Python.AgreesWithNumpy test_properties.py ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(Python.Module test_module.py ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(Python.UsualCalls test_usual.py ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(Python.Array test_array.py ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(Python.Meaning test_meaning.py ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(Python.Blocks test_blocks.py ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(Python.Wheel test_wheel.py ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(GpuPython.All test_gpu_python.py ENVIRONMENT_MODIFICATION ${imports}
                SKIP_RETURN_CODE 77)
yoke_cli_script(Python.Bodies test_bodies.py ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(Python.BodiesAgreeWithNumpy test_body_properties.py
                ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(Python.BodyCompiling test_body_compiling.py ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(Python.BodyPages test_body_pages.py ENVIRONMENT_MODIFICATION ${imports})
yoke_cli_script(GpuPython.Bodies test_gpu_bodies.py ENVIRONMENT_MODIFICATION ${imports}
                SKIP_RETURN_CODE 77)

add_library(loop_plugin MODULE loop_plugin.cpp)
target_link_libraries(loop_plugin PRIVATE yoke::runtime)
