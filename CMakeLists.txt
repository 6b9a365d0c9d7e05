cmake_minimum_required(VERSION 3.24)
project(serrate LANGUAGES CXX)

option(SERRATE_CUDA "Build the CUDA backend where nvcc is found" ON)
option(SERRATE_PREBUILT "Make an addon for other machines" OFF)
set(SERRATE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "GPU architectures to compile for")
set(SERRATE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cc)
list(FILTER sources EXCLUDE REGEX "/(no_cuda|binding/module).cc$")
# binding.gyp reads the same flags.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS native/flags.txt)
file(STRINGS native/flags.txt flags REGEX "^-")

# All but the entry point, compiled once for both addons. They inherit its PUBLIC settings.
add_library(objects OBJECT ${sources})
target_include_directories(objects PUBLIC native)
target_include_directories(objects SYSTEM PUBLIC ${CMAKE_JS_INC})
if(SERRATE_NODE_INCLUDE)
  # For the header of the zlib that Node carries.
  target_include_directories(objects SYSTEM PUBLIC ${SERRATE_NODE_INCLUDE})
endif()
target_compile_options(objects PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
find_package(Threads REQUIRED)
target_link_libraries(objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Node unloads an addon when a worker ends, though other threads may still be leaving its code.
  target_link_options(objects PUBLIC "LINKER:-z,nodelete")
endif()

if(SERRATE_PREBUILT)
  # The C++ library goes inside, as the system's may predate C++20. Only Node-API's entry points are exported, so
  # that this copy and Node's never mix.
  file(WRITE "${CMAKE_BINARY_DIR}/exports.map" "{ global: napi_register_module_v*; node_api_module_*; local: *; };")
  target_link_options(objects PUBLIC -static-libstdc++ -static-libgcc
                                     "LINKER:--version-script=${CMAKE_BINARY_DIR}/exports.map")
  # conda's compiler makes a library search its own folder at run time, unless the built-in rules are put back.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpspecs OUTPUT_FILE "${CMAKE_BINARY_DIR}/built-in.specs")
  target_link_options(objects PUBLIC "-specs=${CMAKE_BINARY_DIR}/built-in.specs")
  # So does zstd, which Node 20 lacks. Any other build finds it at run time.
  set(SERRATE_ZSTD_LIBRARY "" CACHE FILEPATH "The libzstd.a to link")
  set_source_files_properties(native/io/zstd.cc PROPERTIES COMPILE_DEFINITIONS SERRATE_LINKS_ZSTD)
  target_link_libraries(objects PUBLIC "${SERRATE_ZSTD_LIBRARY}")
endif()

if(SERRATE_SANITIZE)
  # The vptr check needs type information, which V8's shared_ptr in a Pin is built without.
  target_compile_options(objects PUBLIC -fsanitize=${SERRATE_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all
                                        -O1 -g1)
  # Node exports its own copies of some inline library functions, which are not instrumented.
  target_link_options(objects PUBLIC -fsanitize=${SERRATE_SANITIZE} "LINKER:-Bsymbolic-functions")
endif()

if(SERRATE_CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    # An earlier build that found no nvcc must not decide for this one.
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(SERRATE_CUDA AND CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES ${SERRATE_CUDA_ARCHITECTURES})
  enable_language(CUDA)
  target_sources(objects PRIVATE native/backend/gpu/cuda_driver.cu)
  set_target_properties(objects PROPERTIES CUDA_ARCHITECTURES "${SERRATE_CUDA_ARCHITECTURES}"
                                           CUDA_VISIBILITY_PRESET hidden)
  # CMake before 3.25.2 cannot ask nvcc for C++20. With no fused multiply-add, the GPU rounds as the CPU does.
  target_compile_options(objects PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;-fmad=false;--expt-relaxed-constexpr>"
                                         "$<$<COMPILE_LANGUAGE:CUDA>:--threads=0;-Werror=cross-execution-space-call>")
  if(NOT SERRATE_PREBUILT)
    # Lets compute-sanitizer name lines, by their paths on this machine.
    target_compile_options(objects PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")
  endif()
else()
  target_sources(objects PRIVATE native/backend/gpu/no_cuda.cc)
endif()

function(add_addon name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE objects)
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX ".node" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
endfunction()

add_addon(serrate native/binding/module.cc)
# An installed package has no tests.
file(GLOB test_sources CONFIGURE_DEPENDS test/native/*.cc)
if(test_sources)
  add_addon(serrate_test ${test_sources})
endif()
