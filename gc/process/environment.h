// The environment variables of docs/settings.md. They override what the program has set before.
#pragma once

// At start-up, with the collector lock held.
void tam_environment_apply(void);
