cmake_minimum_required(VERSION 3.25)
project(my-bug LANGUAGES CXX CUDA)

find_package(PkgConfig REQUIRED)
pkg_check_modules(HEISENLAB REQUIRED heisenlab)
pkg_get_variable(HEISENLAB_NVCC_FLAGS heisenlab nvcc_flags)
pkg_get_variable(HEISENLAB_RUNNER heisenlab runner)

add_library(my-bug MODULE scenario.cu)
target_include_directories(my-bug PRIVATE ${HEISENLAB_INCLUDE_DIRS})
target_compile_options(my-bug PRIVATE ${HEISENLAB_NVCC_FLAGS})
# The flags name the architecture. The runtime must be the shared one, which is not CMake's default.
set_target_properties(my-bug PROPERTIES PREFIX "" CUDA_ARCHITECTURES OFF CUDA_RUNTIME_LIBRARY Shared)

enable_testing()
add_test(NAME my-bug COMMAND ${HEISENLAB_RUNNER} run --plugin $<TARGET_FILE:my-bug>)
