# A project of its own, which test_install.py builds against an installed nearjoin.
cmake_minimum_required(VERSION 3.22)
project(example LANGUAGES CXX)

find_package(nearjoin 0.1 REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE nearjoin::client)
