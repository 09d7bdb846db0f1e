find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(nearjoin ${sources})
# The work is done in the libraries, so quick compiling matters more here.
target_compile_options(nearjoin PRIVATE -O1)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_DEFINITIONS NEARJOIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(nearjoin PRIVATE nearjoin_index nearjoin_warnings CLI11::CLI11)
