/**
 * @file
 * The one call through which all extensions are reached.
 */
#ifndef _DAT_EXTENSION_H_
#define _DAT_EXTENSION_H_

#include <dat2/dat_types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int DAT_EXTENDED_OP;

/* An operation with one of these bits opens or closes something, so the registry loads or releases its provider. */
#define DAT_OPEN_EXTENSION_BASE 0x1000
#define DAT_CLOSE_EXTENSION_BASE 0x2000

/**
 * Passes an extended operation to a provider.
 *
 * Nothing checks the types of the further arguments, so use the macros of dat2/dat_ib_extensions.h, which dat(7) lists.
 *
 * @param handle The object to work on. The provider that owns it gets the operation.
 * @param operation The number of the operation.
 * @param ... The operation's own arguments.
 * @retval DAT_NOT_IMPLEMENTED The provider does not have that operation.
 */
DAT_RETURN dat_extension_op(DAT_HANDLE handle, DAT_EXTENDED_OP operation, ...);

#ifdef __cplusplus
}
#endif

#endif
