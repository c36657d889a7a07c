/**
 * @file
 * Dapple's additions to DAT.
 *
 * Each call is an inline function over dat_extension_op(), so a program that uses one needs no new symbol, and still
 * starts on any other uDAPL. There the call gives DAT_NOT_IMPLEMENTED. An adapter has an addition if dat_ia_query()
 * lists the addition's named attribute with the value "TRUE".
 *
 * @param ia The adapter.
 */
#ifndef _DATX_H_
#define _DATX_H_

#include <dat2/udat.h>

#include <dat2/dat_extension.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The named attributes. */
#define DATX_ATTR_MEMORY "DATX_MEMORY"

/* The operations that the calls below pass to dat_extension_op(). */
typedef enum datx_op {
	DATX_MEMORY_ALLOC_OP = 0x100,
	DATX_MEMORY_FREE_OP
} DATX_OP;

/**
 * Allocates memory that peers on this host can map.
 *
 * The memory is zeroed and aligned to a page. Register it, or parts of it, with dat_lmr_create(). On the soft provider,
 * a peer in shared memory maps the allocation when it first uses one of those keys. From then on it writes, reads and
 * does atomics there with plain instructions, whether or not this process polls. Such a peer can reach the whole
 * allocation. Everywhere else this is ordinary memory, in huge pages where the system has them.
 *
 * A forked child must not use the memory, since it may share it with its parent. dat_ia_close() frees it.
 *
 * @param length The number of bytes, which is rounded up to whole pages.
 * @param address Receives the memory's address.
 * @retval DAT_INVALID_PARAMETER The length is 0, or @p address is null.
 * @retval DAT_INSUFFICIENT_RESOURCES There is not that much memory.
 * @see datx_memory_free()
 */
static inline DAT_RETURN datx_memory_alloc(DAT_IA_HANDLE ia, DAT_VLEN length, void **address)
{
	return dat_extension_op(ia, DATX_MEMORY_ALLOC_OP, length, address);
}

/**
 * Frees what datx_memory_alloc() has given.
 *
 * Free its regions first. While a peer is stopped in the middle of a copy into such a region, dat_lmr_free() gives
 * DAT_INVALID_STATE, and can be tried again.
 *
 * @param address The address that datx_memory_alloc() gave.
 * @retval DAT_INVALID_PARAMETER This adapter has no allocation that starts there.
 * @retval DAT_INVALID_STATE A region lies in the memory.
 */
static inline DAT_RETURN datx_memory_free(DAT_IA_HANDLE ia, void *address)
{
	return dat_extension_op(ia, DATX_MEMORY_FREE_OP, address);
}

#ifdef __cplusplus
}
#endif

#endif
