/* A plug-in whose constructor does what the test program says, while the loader's lock is held. */
#include "test/unit/registry/mock.h"

__attribute__((constructor)) static void on_load(void)
{
	mock.during_plugin_load();
}
