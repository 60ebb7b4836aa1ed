cmake_minimum_required(VERSION 3.20...4.1)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(resonart VERSION ${version} LANGUAGES CXX)

option(RESONART_PYTHON "Build the Python extension" "${SKBUILD}")
option(RESONART_OPENMP "Use OpenMP where the compiler has it" ON)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion)

add_library(resonart STATIC
  cpp/src/art2_field.cpp cpp/src/dispatch.cpp cpp/src/memory.cpp cpp/src/rows.cpp
  cpp/src/sparse_space.cpp cpp/src/workers.cpp cpp/src/kernels/baseline.cpp)
add_library(resonart::resonart ALIAS resonart)
target_compile_features(resonart PUBLIC cxx_std_17)
target_include_directories(resonart PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>)
# A fused multiply-add rounds differently, and only some CPUs have one. The rules are in headers.
target_compile_options(resonart PUBLIC -ffp-contract=off)

# Asks the compiler, not the host, so that cross builds get the right kernels.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ cstddef RESONART_X86)
check_cxx_symbol_exists(__aarch64__ cstddef RESONART_ARM64)
if(RESONART_X86)
  target_sources(resonart PRIVATE cpp/src/kernels/avx2.cpp cpp/src/kernels/avx512.cpp)
  target_compile_definitions(resonart PRIVATE RESONART_X86)
  set(avx2 -mavx2 -mbmi -mpopcnt)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni -mavx512vpopcntdq)
  set_source_files_properties(cpp/src/kernels/avx2.cpp PROPERTIES COMPILE_OPTIONS "${avx2}")
  set_source_files_properties(cpp/src/kernels/avx512.cpp PROPERTIES COMPILE_OPTIONS "${avx512}")
elseif(RESONART_ARM64)
  target_sources(resonart PRIVATE cpp/src/kernels/neon.cpp)
  target_compile_definitions(resonart PRIVATE RESONART_ARM64)
endif()

find_package(Threads REQUIRED)
target_link_libraries(resonart PRIVATE Threads::Threads)
if(RESONART_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
endif()
if(OpenMP_CXX_FOUND)
  target_link_libraries(resonart PRIVATE OpenMP::OpenMP_CXX)
else()
  message(STATUS "resonart: building without OpenMP, so it will use one thread")
endif()

if(RESONART_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  target_link_libraries(_core PRIVATE resonart)
  install(TARGETS _core DESTINATION resonart)
endif()
