find_package(RocksDB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/allocator\\.cpp$")
add_library(nearjoin_storage STATIC ${sources})
target_link_libraries(nearjoin_storage
  PUBLIC nearjoin_index
  PRIVATE nearjoin_warnings RocksDB::rocksdb-shared spdlog::spdlog)

# For programs that hold a Database. Sanitizers bring their own allocator.
if(NEARJOIN_SANITIZE)
  add_library(nearjoin_allocator INTERFACE)
else()
  add_library(nearjoin_allocator OBJECT allocator.cpp)
  target_link_libraries(nearjoin_allocator PUBLIC jemalloc)
endif()
