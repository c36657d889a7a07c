/*
 * Keeps a fork out of code that would leave the child a held lock or a half-made thing: the dynamic loader, rdma-core's
 * set-up, a new descriptor. Any number of threads may be inside at once. Each library has a guard of its own.
 */
#pragma once

#include <stdbool.h>

/* Keeps a fork out until the end of the scope. */
#define NO_FORK __attribute__((cleanup(fork_guard_leave), unused)) const bool is_outermost = fork_guard_enter()
bool fork_guard_enter(void);
void fork_guard_leave(const bool *is_outermost);

/* The three handlers of a fork. */
void fork_guard_before_fork(void);
void fork_guard_in_parent(void);
void fork_guard_in_child(void);
