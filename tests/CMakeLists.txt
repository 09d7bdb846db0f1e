find_package(GTest REQUIRED)

# One GoogleTest program for a folder of tests, linked to the layer that it mirrors.
function(nearjoin_test_folder folder library)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_compile_options(${folder}_tests PRIVATE -O1)
    target_link_libraries(${folder}_tests PRIVATE ${library} GTest::gmock GTest::gtest_main)
    add_test(NAME ${folder} COMMAND ${folder}_tests)
  endif()
endfunction()

nearjoin_test_folder(index nearjoin_index)
nearjoin_test_folder(storage nearjoin_storage)

# The part of scripts/bench that runs in process.
file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(nearjoin_bench EXCLUDE_FROM_ALL ${bench_sources})
target_link_libraries(nearjoin_bench PRIVATE nearjoin_storage nearjoin_allocator nearjoin_warnings)
