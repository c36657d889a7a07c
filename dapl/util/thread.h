/* The library's own threads. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The thread inherits a full mask, so the consumer's signals never land on it. */
static inline bool thread_start(pthread_t *thread, void *(*body)(void *argument), void *argument)
{
	sigset_t all;
	sigset_t former;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);
	const int error = pthread_create(thread, NULL, body, argument);
	pthread_sigmask(SIG_SETMASK, &former, NULL);
	return error == 0;
}
