find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(simdjson REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(nearjoin_index STATIC ${sources})
target_include_directories(nearjoin_index PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(nearjoin_index
  PUBLIC Boost::headers fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE nearjoin_warnings csv metis ICU::uc ICU::i18n simdjson::simdjson TBB::tbb xxhash ZLIB::ZLIB)
