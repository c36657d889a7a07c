/*
 * A post reads no clock. So the progress thread samples the queues now and then, and notes in the statistics since when
 * their work has been outstanding, and why. Under the adapter's mutex.
 */
#pragma once

struct ia;

/* Schedules a sample within a second. Samples grow rarer while nothing changes, and stop with the last connection. */
void sample_soon(struct ia *ia);
