/* What the client decides, and both ends then follow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_SIZE = 1 << 30,
	ATOMIC_SIZE = 8,
	MAX_WINDOW = 1 << 15,
	/* A check gives each message in flight a buffer of its own, so it keeps few in flight. */
	MAX_CHECKED_WINDOW = 8,
};

enum operation {
	OPERATION_SEND,
	OPERATION_WRITE,
	OPERATION_READ,
	OPERATION_ADD,
	OPERATION_TAG,
	OPERATION_TAG_UNEXPECTED,
	OPERATION_TAG_WILDCARD,
	OPERATION_TAG_SYNC,
	OPERATION_COUNT
};

static inline bool is_tagged(enum operation operation)
{
	return operation >= OPERATION_TAG;
}

enum measure {
	MEASURE_LATENCY,
	MEASURE_BANDWIDTH,
	MEASURE_COUNT
};

/* These hold for the whole connection. */
struct settings {
	uint32_t largest_size;
	uint32_t window;
	bool check;
	bool wait;
	bool passive;
	bool signal_all;
	bool mapped;
	bool has_tags;
};

/* One timed loop. */
struct run {
	enum operation operation;
	enum measure measure;
	uint32_t size;
	uint64_t count;
};
