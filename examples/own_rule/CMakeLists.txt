cmake_minimum_required(VERSION 3.25)
project(OwnRule LANGUAGES CXX)

find_package(Graft 0.1 REQUIRED)
add_executable(own-rule own_rule.cpp)
target_link_libraries(own-rule PRIVATE Graft::io Graft::rewrite)
