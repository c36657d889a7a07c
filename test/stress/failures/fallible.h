/*
 * Fails the calls that Dapple's libraries make for memory, descriptors, threads and verbs objects, one at a time. A
 * call is known by its place in the code and its turn there, so it does not matter how threads interleave.
 */
#pragma once

#include <stdbool.h>

/* Begins a trial. Of the calls that no trial has failed yet, so many go through, and then one fails. */
void fail_untried_call(int spared);
/* Whether that has happened. It is also printed. */
bool call_has_failed(void);
void stop_failing(void);

/* Whether some trial has failed a call of this function. */
bool was_ever_failed(const char *function);
void forget_trials(void);

/* Starts a count, from 0, of the calls of one of those functions, or of recvmsg. */
void count_calls_of(const char *function);
int calls_counted(void);
