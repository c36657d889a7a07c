/* Running `datinfo --pid`, and checking what it says. */
#pragma once

#include "test/support/suite.h"

struct output {
	char *text; /* standard output and error */
	int status;
};

/* A shell command, in which $DATINFO is this build's program. */
__attribute__((format(printf, 1, 2))) struct output run(const char *format, ...);
struct output look(pid_t pid, const char *options);

#define assert_says(text, words) check_says(HERE, text, words)
void check_says(struct place place, const char *text, const char *words);

/*
 * A condition in jq's language, on the JSON of one process. `client` and `server` are its first and second adapters,
 * and `causes` is the sorted causes of all its stalls.
 */
#define assert_shows(pid, ...) check_shows(HERE, pid, 0, __VA_ARGS__)
#define await_showing(pid, ...) check_shows(HERE, pid, TEST_TIMEOUT, __VA_ARGS__)
__attribute__((format(printf, 4, 5))) void check_shows(struct place place, pid_t pid, uint64_t timeout,
						       const char *format, ...);

/* The text has these words, the JSON has this status, and the exit status is 1. */
void assert_refused(pid_t pid, const char *status, const char *words);
void assert_promtool_accepts(pid_t pid);
bool is_on_shared_memory(const struct side *connected);
