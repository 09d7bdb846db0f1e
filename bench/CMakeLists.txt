# The part of scripts/bench that runs in process.
file(GLOB bench_sources CONFIGURE_DEPENDS *.cpp)
add_executable(nearjoin_bench EXCLUDE_FROM_ALL ${bench_sources})
target_link_libraries(nearjoin_bench PRIVATE nearjoin_storage nearjoin_allocator nearjoin_warnings spdlog::spdlog)
