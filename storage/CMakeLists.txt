find_package(RocksDB REQUIRED)

nearjoin_layer(storage BELOW nearjoin_index LIBRARIES RocksDB::rocksdb-shared simdjson::simdjson spdlog::spdlog
  EXCEPT memory/allocator.cpp)

# For programs that hold a Database. Sanitizers bring their own allocator.
if(NEARJOIN_SANITIZE)
  add_library(nearjoin_allocator INTERFACE)
else()
  add_library(nearjoin_allocator OBJECT memory/allocator.cpp)
  target_link_libraries(nearjoin_allocator PUBLIC jemalloc PRIVATE nearjoin_base)
endif()
