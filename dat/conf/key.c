#include "dat/conf/key.h"

#include <string.h>

bool key_set_name(DAT_PROVIDER_INFO *key, const char *name)
{
	size_t length = strnlen(name, sizeof(key->ia_name));
	if (length == sizeof(key->ia_name))
		return false;
	memcpy(key->ia_name, name, length + 1);
	return true;
}

static int compare_numbers(DAT_UINT32 left, DAT_UINT32 right)
{
	return (left > right) - (left < right);
}

int key_compare(const void *left_key, const void *right_key)
{
	const DAT_PROVIDER_INFO *left = left_key;
	const DAT_PROVIDER_INFO *right = right_key;
	int order = strncmp(left->ia_name, right->ia_name, sizeof(left->ia_name));
	if (order == 0)
		order = compare_numbers(left->dapl_version_major, right->dapl_version_major);
	if (order == 0)
		order = compare_numbers(left->dapl_version_minor, right->dapl_version_minor);
	if (order == 0)
		order = compare_numbers(left->is_thread_safe, right->is_thread_safe);
	return order;
}
