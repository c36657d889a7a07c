/* The library's own threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* The thread blocks all signals, and can run while a real-time caller spins. A failure is logged. */
bool thread_start(pthread_t *thread, void *(*body)(void *argument), void *argument);
/* Lets the calling thread preempt one that spins on its processor, from Linux 6.12 on. It needs no privilege. */
void thread_ask_for_short_slice(void);
/* Whether a seccomp filter may kill the process for a system call that we can do without. */
bool thread_may_be_filtered(void);
