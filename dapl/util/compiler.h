/* Hints to the compiler, and the step from a member to the structure around it. */
#pragma once

#include <stddef.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Marks a data-path call. All that it calls is inlined into it, the transport too, unless that is marked as below. */
#define HOT_PATH __attribute__((flatten))
#define OUT_OF_LINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
