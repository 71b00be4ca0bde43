#include "services/screenshot.h"

#include <png.h>
#include <string.h>

/* Xvfb keeps its screen in a file of the XWD format: big-endian words, colours, then pixels. */
enum {
    XWD_HEADER_BYTES = 0,
    XWD_WIDTH = 4,
    XWD_HEIGHT = 5,
    XWD_LINE_BYTES = 12,
    XWD_COLOURS = 19,
    XWD_WORDS = 25,
    XWD_COLOUR_BYTES = 12,
    PIXEL_BYTES = 4,
    POINTER_PIXELS = 32 * 32,
};

static bool is_blank(const char *pixels, size_t count)
{
    size_t others = 0;
    for (size_t i = 1; i < count && others <= POINTER_PIXELS; i++)
        others += memcmp(pixels, pixels + PIXEL_BYTES * i, PIXEL_BYTES) != 0;
    return others <= POINTER_PIXELS;
}

void screen_observe(Screen *screen, const Placement *placement)
{
    g_autofree char *path = g_build_filename(placement->folder, "Xvfb_screen0", NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    size_t length = file == NULL ? 0 : g_mapped_file_get_length(file), words[XWD_WORDS];
    if (length < XWD_WORDS * sizeof(uint32_t))
        return;
    const char *bytes = g_mapped_file_get_contents(file);
    for (size_t i = 0; i < XWD_WORDS; i++)
        words[i] = GUINT32_FROM_BE(((const uint32_t *)bytes)[i]);
    size_t start = words[XWD_HEADER_BYTES] + words[XWD_COLOURS] * XWD_COLOUR_BYTES;
    size_t count = words[XWD_WIDTH] * words[XWD_HEIGHT];
    if (words[XWD_LINE_BYTES] != PIXEL_BYTES * words[XWD_WIDTH] || start > length ||
        count > (length - start) / PIXEL_BYTES ||
        (screen->pixels != NULL && is_blank(bytes + start, count)))
        return;
    *screen = (Screen){g_realloc(screen->pixels, count * PIXEL_BYTES), words[XWD_WIDTH],
                       words[XWD_HEIGHT]};
    memcpy(screen->pixels, bytes + start, count * PIXEL_BYTES);
}

void screen_forget(Screen *screen)
{
    g_clear_pointer(&screen->pixels, g_free);
}

bool screen_write(const Screen *screen, const char *path, GError **error)
{
    if (screen->pixels == NULL)
        return fail(error, EXIT_SETUP, "its display has no picture");
    /* The fourth byte of each pixel means nothing. */
    size_t count = (size_t)screen->width * screen->height;
    g_autofree uint8_t *packed = g_malloc(3 * count);
    for (size_t i = 0; i < count; i++)
        memcpy(packed + 3 * i, screen->pixels + PIXEL_BYTES * i, 3);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = screen->width,
                       .height = screen->height,
                       .format = PNG_FORMAT_BGR,
                       .flags = PNG_IMAGE_FLAG_FAST};
    return png_image_write_to_file(&image, path, false, packed, 0, NULL) != 0 ||
           fail(error, EXIT_SETUP, "cannot write %s: %s", path, image.message);
}
