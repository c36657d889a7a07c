#include "bench/measure.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	MAX_ROUNDS = 10000
};

void require(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "%s: %s failed\n", program_invocation_short_name, what);
		exit(EXIT_FAILURE);
	}
}

double processor_time(void)
{
	struct timespec used;

	require(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0, "reading the clock");
	return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

int parse_rounds(const char *text)
{
	char *end;
	const long rounds = strtol(text, &end, 10);

	require(*end == '\0' && rounds >= 1 && rounds <= MAX_ROUNDS, "reading the count of rounds");
	return (int)rounds;
}

double time_rounds(int rounds, void (*round)(void *argument), void *argument)
{
	round(argument);

	const double began = processor_time();

	for (int i = 0; i < rounds; i++)
		round(argument);
	return (processor_time() - began) / rounds;
}
