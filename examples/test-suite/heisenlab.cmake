# cmake -C heisenlab.cmake -B build-checked
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared CACHE STRING "")
set(CMAKE_CUDA_FLAGS "-lineinfo -g" CACHE STRING "")
set(launcher scenario-runner check --backend cpu --test-wrapper --)
if(CMAKE_VERSION VERSION_LESS 3.29)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${launcher}" CACHE STRING "")
else()
  set(CMAKE_TEST_LAUNCHER "${launcher}" CACHE STRING "")
endif()
