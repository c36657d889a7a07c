/* What the registry's test programs share. */
#pragma once

#include "test/support/check.h"
#include "test/support/cleanup.h"
#include "test/support/skip.h"
#include "test/unit/registry/mock.h"

/* The distinct keys that mock.conf lists. */
enum {
	MOCK_ENTRIES = 20
};

#define CASE(test) cmocka_unit_test_teardown(test, finish_case)
#define UNUSED __attribute__((unused))

/* Group set-ups. Both fail unless the registry is that of this build. The second enters mock.conf's folder. */
int check_origin(void **state);
int use_mocks(void **state);
int finish_case(void **state);

extern char *registry_path;

/* These assert nothing, so any thread may call them. */
DAT_RETURN try_open(const char *name, DAT_IA_HANDLE *ia);
DAT_RETURN try_query(const char *name, DAT_HANDLE *query);
DAT_RETURN try_close(DAT_IA_HANDLE ia);

DAT_IA_HANDLE open_adapter(const char *name);

/* The texts and the file last until the test ends. */
const char *file_holding(const char *bytes, size_t size);
char *text_of(const char *path);
/* Runs a program, which must succeed, and returns all that it printed. */
char *output_of(const char *const arguments[]);

#define assert_contains(text, part) assert_contains_at(HERE, text, part)
void assert_contains_at(struct place place, const char *text, const char *part);
