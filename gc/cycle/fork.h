// Keeps the collector whole across fork. The calls nest, so that a program which makes them by hand
// does no harm.
#pragma once

void tam_fork_install_handlers(void);

void tam_fork_prepare(void);
void tam_fork_parent(void);
void tam_fork_child(void);
