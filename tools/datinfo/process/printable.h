/* Making another process's bytes safe to print. */
#pragma once

#include <stddef.h>

/* A UTF-8 copy of the bytes up to the first null or the size, with '?' for each control character. */
char *printable_copy(const char *bytes, size_t size);
/* The length of the longest start of such a copy that has at most this size, and splits no character. */
int whole_characters(const char *text, size_t size);
