find_package(GTest REQUIRED)

# One GoogleTest program for a folder of tests, linked to the layer that it mirrors.
function(nearjoin_test_folder folder library)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_compile_options(${folder}_tests PRIVATE -O1)
  target_link_libraries(${folder}_tests PRIVATE ${library} GTest::gmock GTest::gtest_main)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
  set_tests_properties(${folder} PROPERTIES TIMEOUT 900)
endfunction()

nearjoin_test_folder(base nearjoin_base)
nearjoin_test_folder(formats nearjoin_engine)
nearjoin_test_folder(index nearjoin_index)
nearjoin_test_folder(storage nearjoin_storage)
nearjoin_test_folder(cluster nearjoin_cluster)
nearjoin_test_folder(engine nearjoin_engine_database)
find_package(RocksDB REQUIRED)
target_link_libraries(storage_tests PRIVATE RocksDB::rocksdb-shared spdlog::spdlog)

file(GLOB client_sources CONFIGURE_DEPENDS client/*.cpp)
add_executable(client_tests ${client_sources})
target_compile_options(client_tests PRIVATE -O0)
target_include_directories(client_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(client_tests PRIVATE nearjoin::client GTest::gtest_main)
add_dependencies(client_tests nearjoind)
add_test(NAME client COMMAND client_tests)
set_tests_properties(client PROPERTIES TIMEOUT 600)

# The programs of scripts/fuzz. They link only where it builds them; elsewhere they are there to be linted.
find_package(ZLIB REQUIRED)
function(nearjoin_fuzzer name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz/${name}.cpp fuzz/entry.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN} nearjoin_warnings)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

nearjoin_fuzzer(rows nearjoin_engine ZLIB::ZLIB)
nearjoin_fuzzer(tables nearjoin_index)
nearjoin_fuzzer(packages nearjoin_formats)
nearjoin_fuzzer(parameters nearjoin_server)
nearjoin_fuzzer(blocks nearjoin_storage)

# Black-box tests of nearjoind, a test for each file. They need PyYAML and jsonschema.
set(NEARJOIN_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python that runs the API tests")
add_executable(print_routes server/print_routes.cpp)
target_link_libraries(print_routes PRIVATE nearjoin_server)
file(GLOB api_tests CONFIGURE_DEPENDS server/test_*.py)
foreach(path ${api_tests})
  get_filename_component(module ${path} NAME_WE)
  string(REPLACE test_ server_ name ${module})
  add_test(NAME ${name} COMMAND ${NEARJOIN_PYTHON} -B -m unittest ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/server)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} TIMEOUT 600)
endforeach()

add_test(NAME command COMMAND ${NEARJOIN_PYTHON} -B -m unittest test_cli test_cli_corpora test_cli_folders test_cli_match test_cli_match_columns test_cli_rules test_spilling
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/client)
add_test(NAME command_cluster COMMAND ${NEARJOIN_PYTHON} -B -m unittest test_cli_cluster
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/client)
set_tests_properties(command command_cluster PROPERTIES TIMEOUT 600
  ENVIRONMENT "PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/server")

add_test(NAME manual COMMAND ${NEARJOIN_PYTHON} -B -m unittest test_manual
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/docs)
set_tests_properties(manual PROPERTIES ENVIRONMENT PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} TIMEOUT 600)

# A program without sanitizers cannot load a library that has them. The target is there to be linted.
add_executable(client_example EXCLUDE_FROM_ALL client/installed/example.cpp)
target_link_libraries(client_example PRIVATE nearjoin::client)
if(NOT NEARJOIN_SANITIZE)
  add_test(NAME install COMMAND ${NEARJOIN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/client/installed/test_install.py
                                ${CMAKE_COMMAND} ${CMAKE_BINARY_DIR})
  set_tests_properties(install PROPERTIES TIMEOUT 600)
endif()

# A few rounds of scripts/crash.
add_test(NAME crash COMMAND ${NEARJOIN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/crash/kill_loop.py $<TARGET_FILE:nearjoind> 8)
set_tests_properties(crash PROPERTIES TIMEOUT 600)

# A few faults of scripts/cluster-faults, and the tests of its checker.
add_test(NAME cluster_faults COMMAND ${NEARJOIN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/cluster_faults/main.py $<TARGET_FILE:nearjoind> --faults 16)
add_test(NAME cluster_faults_with_slices COMMAND ${NEARJOIN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/cluster_faults/main.py $<TARGET_FILE:nearjoind> --faults 16 --slices)
add_test(NAME cluster_history COMMAND ${NEARJOIN_PYTHON} -B -m unittest test_history
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cluster_faults)
set_tests_properties(cluster_faults cluster_faults_with_slices cluster_history PROPERTIES TIMEOUT 600)

get_property(all_tests DIRECTORY PROPERTY TESTS)
set_property(TEST ${all_tests} APPEND PROPERTY ENVIRONMENT NEARJOIN_ASSERTIONS=1)
