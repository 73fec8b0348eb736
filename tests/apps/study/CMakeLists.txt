yoke_test(sharing_studies_test charts_test.cpp sharing_studies_test.cpp
  LINK yoke_commands yoke_studies yoke_test_support)
