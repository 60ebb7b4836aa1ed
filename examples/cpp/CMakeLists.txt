cmake_minimum_required(VERSION 3.24)
project(cluster_baskets LANGUAGES CXX)

find_package(resonart 0.1 REQUIRED)
add_executable(cluster_baskets main.cpp)
target_link_libraries(cluster_baskets PRIVATE resonart::resonart)
