#pragma once

#include <stdio.h>
#include <windows.h>

// Chooses what modules/calling_back.c calls from its DllMain.
static void set_call_back(void (*function)(DWORD reason))
{
    char address[32];
    snprintf(address, sizeof address, "%zu", (size_t)function);
    SetEnvironmentVariableA("CALL_BACK", address);
}
