pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB UNIT_SOURCES CONFIGURE_DEPENDS */test_*.c)
add_executable(unit unit.c ${UNIT_SOURCES})
target_include_directories(unit PRIVATE .)
target_link_libraries(unit PRIVATE core PkgConfig::CMOCKA)

add_executable(calculate math/calculate.c)
target_link_libraries(calculate PRIVATE core)

# Built here only so that the linter knows how.
add_executable(example ../examples/groups.c)
target_link_libraries(example PRIVATE core)

add_executable(snapshots probe/snapshots.c)
target_link_libraries(snapshots PRIVATE core)

# Programs to watch. They are built as a distribution would build them, and never with sanitizers.
foreach(program known stuck)
  add_executable(${program} probe/${program}.c)
  target_compile_options(${program} PRIVATE -O2 -fomit-frame-pointer -fno-sanitize=all)
  target_compile_definitions(${program} PRIVATE _GNU_SOURCE)
  target_link_options(${program} PRIVATE -fno-sanitize=all)
endforeach()

add_executable(starve faults/starve.c)
target_link_libraries(starve PRIVATE core)
target_link_options(starve PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup
  LINKER:--wrap=aligned_alloc)
set_target_properties(starve PROPERTIES ENABLE_EXPORTS ON) # It finds the analyses by name.

# The fuzz targets. `replay` runs them on given files in any build, and `fuzz` needs clang.
add_library(targets OBJECT fuzz/target.c fuzz/texts.c fuzz/commands.c fuzz/sources.c fuzz/programs.c
  ../src/serve/address.c ../src/serve/request.c ../src/serve/routes.c)
target_link_libraries(targets PUBLIC core PkgConfig::HTTP_SERVER)
target_link_options(targets PUBLIC
  LINKER:--wrap=wh_http_post,--wrap=wh_proc_memory,--wrap=archive_read_has_encrypted_entries)
add_executable(replay fuzz/replay.c)
target_link_libraries(replay PRIVATE targets core)
add_executable(fuzz EXCLUDE_FROM_ALL)
target_link_libraries(fuzz PRIVATE targets core)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

add_library(failing_disk MODULE store/failing_disk.c)
target_compile_options(failing_disk PRIVATE -fno-sanitize=all)
target_compile_definitions(failing_disk PRIVATE _GNU_SOURCE)
target_link_options(failing_disk PRIVATE -fno-sanitize=all)
