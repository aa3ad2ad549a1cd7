cmake_minimum_required(VERSION 3.22)
project(checked_loss LANGUAGES CXX)

find_package(cufault REQUIRED COMPONENTS ops)

add_executable(checked_loss checked_loss.cpp)
target_link_libraries(checked_loss PRIVATE cufault::ops)
