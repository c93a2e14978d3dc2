// Calls the program from DllMain, and so with the loader's lock held. It is told where to by an
// environment variable, since its first call comes before the program can call it.
#include <stdlib.h>
#include <windows.h>

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved)
{
    (void)module, (void)reserved;
    char address[32];
    if (GetEnvironmentVariableA("CALL_BACK", address, sizeof address))
        ((void (*)(DWORD))strtoull(address, NULL, 10))(reason);
    return TRUE;
}
