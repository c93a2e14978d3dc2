// Calls that the tests use and that glibc gained in 2.34. On an older one, Meson has every test
// include this.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

int _Fork(void); // NOLINT(bugprone-reserved-identifier,cert-dcl*)
void closefrom(int lowest);

#ifdef __cplusplus
}
#endif
