/* What every benchmark program needs, whatever it runs on. */
#pragma once

#include <stdbool.h>

/* Ends the program, naming what failed. */
void require(bool condition, const char *what);
/* Microseconds that all threads have used since the process began. */
double processor_time(void);
/* A count of at least 1, from the command line. */
int parse_rounds(const char *text);
/* The mean processor time of a round. A first round, which loads libraries and fills caches, is not counted. */
double time_rounds(int rounds, void (*round)(void *argument), void *argument);
