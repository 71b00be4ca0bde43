#include "services/screenshot.h"

#include <png.h>
#include <string.h>

/* Xvfb keeps its screen in a file of the XWD format: big-endian words, colours, then pixels. */
enum {
    XWD_HEADER_BYTES = 0,
    XWD_WIDTH = 4,
    XWD_HEIGHT = 5,
    XWD_PIXEL_BITS = 11,
    XWD_LINE_BYTES = 12,
    XWD_COLOURS = 19,
    XWD_WORDS = 25,
    XWD_COLOUR_BYTES = 12,
};

bool screenshot_write(const Placement *placement, const char *path, GError **error)
{
    g_autofree char *source = g_build_filename(placement->folder, "Xvfb_screen0", NULL);
    g_autofree char *bytes = NULL;
    size_t length, words[XWD_WORDS] = {0};
    if (!g_file_get_contents(source, &bytes, &length, error))
        return false;
    for (size_t i = 0; i < XWD_WORDS && length >= XWD_WORDS * sizeof(uint32_t); i++)
        words[i] = GUINT32_FROM_BE(((uint32_t *)bytes)[i]);
    size_t start = words[XWD_HEADER_BYTES] + words[XWD_COLOURS] * XWD_COLOUR_BYTES;
    size_t pixels = words[XWD_WIDTH] * words[XWD_HEIGHT];
    if (words[XWD_PIXEL_BITS] != 32 || words[XWD_LINE_BYTES] != 4 * words[XWD_WIDTH] ||
        start > length || pixels > (length - start) / 4)
        return fail(error, EXIT_SETUP, "%s is not a screen of 32 bits a pixel", source);

    /* The fourth byte of each pixel means nothing. */
    for (size_t i = 0; i < pixels; i++)
        memmove(bytes + 3 * i, bytes + start + 4 * i, 3);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = words[XWD_WIDTH],
                       .height = words[XWD_HEIGHT],
                       .format = PNG_FORMAT_BGR,
                       .flags = PNG_IMAGE_FLAG_FAST};
    return png_image_write_to_file(&image, path, false, bytes, 0, NULL) != 0 ||
           fail(error, EXIT_SETUP, "cannot write %s: %s", path, image.message);
}
