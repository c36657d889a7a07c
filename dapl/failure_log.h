/* The one line that says why a connection broke. */
#pragma once

struct ep;

/* Under the adapter's mutex, once the endpoint's queues are flushed. */
void log_failed_operation(const struct ep *ep);
