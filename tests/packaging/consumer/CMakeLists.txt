cmake_minimum_required(VERSION 3.16)
project(client C)

find_package(Tamis 0.2 REQUIRED)
foreach(library tamis static malloc)
  add_executable(with-${library} client.c)
  target_link_libraries(with-${library} PRIVATE Tamis::${library})
endforeach()

find_package(PkgConfig REQUIRED)
pkg_check_modules(TAMIS REQUIRED IMPORTED_TARGET tamis)
add_executable(client client.c)
target_link_libraries(client PRIVATE PkgConfig::TAMIS)
