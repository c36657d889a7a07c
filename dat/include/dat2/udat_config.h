/* The version and options of the API that these headers describe. */
#ifndef _UDAT_CONFIG_H_
#define _UDAT_CONFIG_H_

#define DAT_VERSION_MAJOR 2
#define DAT_VERSION_MINOR 0

/* What dat_ia_open() asks for. It selects the customary "nonthreadsafe" lines of dat.conf; see dat_ia_openv(). */
#define DAT_THREADSAFE DAT_FALSE

/* Programs test this. The extension interface is declared whatever its value. */
#ifndef DAT_EXTENSIONS
#define DAT_EXTENSIONS 1
#endif

#endif
