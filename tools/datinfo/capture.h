/* Catching what the libraries print. It often is the cause, and DAPL 2.1.10's would spoil standard output. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct capture {
	FILE *caught;
	int output;
	int error;
};

struct capture capture_begin(void);
/* Returns the last line, to be freed. All goes on to standard error if pass_on is set, or a debug variable is. */
char *capture_end(const struct capture *capture, bool pass_on);
