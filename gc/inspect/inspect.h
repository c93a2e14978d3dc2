// Turns the tools on as the environment asks, and has them write their results at exit.
#pragma once

// May be called again. Needs the collector lock.
void tam_inspect_init(void);
