find_package(TBB REQUIRED)

nearjoin_layer(base
  BELOW Boost::headers fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  LIBRARIES simdjson::simdjson TBB::tbb xxhash)
target_include_directories(nearjoin_base PUBLIC ${PROJECT_SOURCE_DIR})
