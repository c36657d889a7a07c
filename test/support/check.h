/* Assertions on DAT statuses and outputs. Like CMocka's own, they are for a test's main thread only. */
#pragma once

#include <netinet/in.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>
#include <dat2/datx.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MAY_BE_UNUSED __attribute__((unused))

/* Helpers report the line of the test that called them. */
struct place {
	const char *file;
	int line;
};
#define HERE ((struct place){ __FILE__, __LINE__ })

_Noreturn void fail_at(struct place place, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define require(condition) ((condition) ? (void)0 : fail_at(HERE, "not true: %s", #condition))

#define ERROR_STATUS(type, subtype) ((DAT_RETURN)DAT_CLASS_ERROR | (DAT_RETURN)(type) | (DAT_RETURN)(subtype))

/* Compares the bits in mask, and names both statuses if they differ. */
void check_status(struct place place, const char *call, DAT_RETURN actual, DAT_RETURN expected, DAT_RETURN mask);

#define assert_status(call, expected) check_status(HERE, #call, call, expected, UINT32_MAX)
#define assert_ok(call) check_status(HERE, #call, call, DAT_SUCCESS, UINT32_MAX)
#define assert_error(call, type, subtype) check_status(HERE, #call, call, ERROR_STATUS(type, subtype), UINT32_MAX)
/* The class bit and the type, with any subtype. */
#define assert_error_type(call, type)                                                                                  \
	check_status(HERE, #call, call, ERROR_STATUS(type, 0), ~(DAT_RETURN)DAT_SUBTYPE_MASK)
#define assert_bad_argument(call, position) assert_error(call, DAT_INVALID_PARAMETER, DAT_INVALID_ARG##position)
#define assert_bad_handle(call, kind) assert_error(call, DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_##kind)
#define assert_bad_state(call, state) assert_error(call, DAT_INVALID_STATE, DAT_INVALID_STATE_##state)

/* An output is prefilled so that a test can tell whether a call wrote it. */
#define PREFILL_BYTE 0xa5
#define prefill(object) memset(&(object), PREFILL_BYTE, sizeof(object))
bool bytes_are(const void *bytes, size_t size, uint8_t value);
#define is_prefilled(object) bytes_are((const void *)&(object), sizeof(__typeof__(object)), PREFILL_BYTE)
#define assert_untouched(object) (is_prefilled(object) ? (void)0 : fail_at(HERE, "%s was written", #object))
#define assert_written(object) (is_prefilled(object) ? fail_at(HERE, "%s was not written", #object) : (void)0)

/* Data that differs by seed and by position, and has no zero byte. */
void fill_pattern(void *bytes, size_t size, uint64_t seed);
bool has_pattern(const void *bytes, size_t size, uint64_t seed);
