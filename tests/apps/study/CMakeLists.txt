yoke_test(sharing_studies_test kit_test.cpp sharing_studies_test.cpp
  LINK yoke_studies yoke_test_support)
