/* Reading this header is most of the compiler's work on a small file, so each folder does it once.
 * Every file still includes what it uses. */
#include <glib.h>
