/*
 * A post reads no clock. So the progress thread looks at the queues now and then, and notes in the statistics since
 * when their work has been outstanding, and why. Under the adapter's mutex.
 */
#pragma once

struct ia;

/* Has a sample taken within a second. While nothing changes the samples grow rarer, and with no connection they stop.
 */
void sample_soon(struct ia *ia);
