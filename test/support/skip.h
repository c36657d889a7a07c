/* Skipping a test for a stated cause. test/run fails a test that calls CMocka's skip() directly. */
#pragma once

#include "test/support/check.h"

#include <stdio.h>

static inline void skip_because(const char *cause, const char *why)
{
	printf("SKIP %s: %s\n", cause, why);
	fflush(stdout);
	skip();
}

/* For what the provider or its device is known to be. For what it merely reports, use need_feature in provider.h. */
static inline void skip_on_this_provider(const char *why)
{
	skip_because("provider", why);
}

/* For a privilege, package or address that a machine may lack. CI lacks none, so there this is a failure. */
static inline void skip_on_this_machine(const char *why)
{
	skip_because("machine", why);
}

static inline void skip_if_sanitized(MAY_BE_UNUSED const char *why)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	skip_because("sanitizer", why);
#endif
}
