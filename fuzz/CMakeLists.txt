cmake_minimum_required(VERSION 3.24)
project(serrate_fuzz LANGUAGES CXX)

set(native ${PROJECT_SOURCE_DIR}/../native)
file(STRINGS ${native}/flags.txt flags REGEX "^-")
find_package(ZLIB REQUIRED)

# Stack depth differs from run to run, which a seed must decide. Where the kernel randomises addresses widely, a
# position-independent program may land on the sanitizer's own memory.
set(sanitize -fsanitize=fuzzer,address,undefined)
add_compile_options(${flags} -O1 -g1 ${sanitize} -fno-sanitize-recover=all -fno-sanitize-coverage=stack-depth -fno-pie)
add_link_options(${sanitize} -no-pie)
# GCC defines the first itself, and it makes every allocation exact. The second checks spans and vectors.
add_compile_definitions(__SANITIZE_ADDRESS__ _GLIBCXX_ASSERTIONS)
include_directories(${native})

set(core error memory page_array)
list(TRANSFORM core REPLACE ".+" "${native}/core/\\0.cc")
add_library(core STATIC ${core})

function(add_fuzzer name)
  list(TRANSFORM ARGN REPLACE ".+" "${native}/\\0.cc")
  add_executable(${name} ${name}_fuzzer.cc ${ARGN})
  target_link_libraries(${name} PRIVATE core)
endfunction()

add_fuzzer(text formats/text/any_rows formats/text/cells formats/text/clean_rows formats/text/row_cutter
           formats/text/text_readers io/byte_stream io/gzip_restarts io/gzip_stream io/inflater io/local_file)
target_link_libraries(text PRIVATE ZLIB::ZLIB)
add_fuzzer(compressed io/byte_stream io/gzip_restarts io/gzip_stream io/inflater io/local_file io/zstd io/zstd_decoder
           io/zstd_stream)
target_link_libraries(compressed PRIVATE ZLIB::ZLIB ${CMAKE_DL_LIBS})
set(jsonl column_builder json_lines member_scanner paths problems syntax)
list(TRANSFORM jsonl PREPEND formats/jsonl/)
add_fuzzer(jsonl ${jsonl} formats/text/any_rows formats/text/cells formats/text/clean_rows formats/text/row_cutter
           formats/text/text_readers io/byte_stream io/local_file)
add_fuzzer(arrow formats/arrow/arrow_import formats/arrow/arrow_leaves formats/arrow/packed_rows)
add_fuzzer(keys ops/vocabulary)
set(parquet array_builder decompress footer leaf_reader page_reader projection row_group_reader schema value_decoder)
list(TRANSFORM parquet PREPEND formats/parquet/)
add_fuzzer(parquet ${parquet} formats/arrow/arrow_import formats/arrow/arrow_leaves formats/arrow/packed_rows io/zstd)
target_link_libraries(parquet PRIVATE ZLIB::ZLIB ${CMAKE_DL_LIBS})
