find_package(nlohmann_json REQUIRED)

yoke_test(sharing_studies_test kit_test.cpp sharing_studies_test.cpp
  LINK yoke_studies nlohmann_json::nlohmann_json)
