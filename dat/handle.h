/*
 * A consumer's IA handle is a small integer. Every other handle is the address of a provider's object, whose first
 * word points to the provider's table.
 */
#pragma once

#include <dat2/dat_registry.h>
#include <stdbool.h>
#include <stdint.h>

/* Linux maps nothing below this address. */
enum {
	IA_HANDLE_LIMIT = 65536
};

static inline bool is_object(DAT_HANDLE handle)
{
	return __builtin_expect((uintptr_t)handle >= IA_HANDLE_LIMIT, true);
}

static inline const DAT_PROVIDER *provider_of(DAT_HANDLE object)
{
	return *(const DAT_PROVIDER *const *)object;
}
