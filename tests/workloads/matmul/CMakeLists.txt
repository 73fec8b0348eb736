yoke_test(matmul_test matmul_test.cpp cpu_product_test.cpp LINK yoke::workloads yoke_test_support)

get_target_property(workload_sources yoke_workloads SOURCES)
if(workload_sources MATCHES "/openblas\\.cpp")
  yoke_test(lazy_loading_test lazy_loading_test.cpp LINK yoke::workloads ${CMAKE_DL_LIBS})
endif()
