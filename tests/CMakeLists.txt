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

# A program to watch. It is built as a distribution would build it, and never with sanitizers.
add_executable(known probe/known.c)
target_compile_options(known PRIVATE -O2 -fomit-frame-pointer -fno-sanitize=all)
target_compile_definitions(known PRIVATE _GNU_SOURCE)
target_link_options(known PRIVATE -fno-sanitize=all)
