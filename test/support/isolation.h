/* What containers and sandboxes do to a process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

/* From now on no thread or child of this process can use process_vm_readv or _writev. False if the kernel has no
 * seccomp. */
bool deny_cross_memory(void);
/* The same for one system call, which fails with that errno. With 0 it kills the process. */
bool deny_call(uint32_t call, uint32_t error);
/* Denies this thread and those that it starts the sockets of one family, as systemd's RestrictAddressFamilies does. */
bool deny_family(uint32_t family);
/* Sets a soft limit until the test ends. */
void lower_limit(unsigned int resource, rlim_t value);

/* Skips the test unless a child could make namespaces of these kinds, such as CLONE_NEWNS. */
void need_namespaces(int kinds);

/*
 * Runs a program as process 1 of a new PID namespace, in a new user namespace where this user has another number.
 * Its standard output is discarded. Returns -1 and sets errno if the kernel refuses.
 */
pid_t spawn_apart(char *const arguments[], int input);
