/* An adapter's asynchronous events. */
#pragma once

#include "dapl/object/ia.h"

/* Call with no EVD locked. */
void ia_post_async_event(struct ia *ia, DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason);
