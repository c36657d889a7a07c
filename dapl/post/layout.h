/* Writing and reading layouts. */
#pragma once

#include <stdarg.h>

#include "dapl/provider/operation.h"

/* The arguments are those of datx_post_write_layout, after the endpoint. */
DAT_RETURN ep_post_layout(DAT_EP_HANDLE ep_handle, enum operation operation, va_list arguments);
