#include "formats/stack_frames.h"

#include "base/collections.h"

#include <string.h>

enum {
    MOST_LINES = 200,
    LONGEST_LINE = 4096,
};

static void frame_clear(void *frame)
{
    g_free(((StackFrame *)frame)->path);
}

GArray *stack_frames(const char *stack)
{
    /* "at M() in /a/B.cs:line 12", whose words depend on the language; or "/a/B.cs(12,0): at M()"
     */
    g_autoptr(GRegex) place = g_regex_new(
        "(?|\\) \\S+ (/.+):(?:\\S+ )?(\\d{1,9})\\.?\\s*$|^\\s*(/.+)\\((\\d{1,9}),\\d+\\): )",
        G_REGEX_RAW, 0, NULL);
    GArray *frames = array_new(sizeof(StackFrame), frame_clear);
    g_auto(GStrv) lines = g_strsplit(stack != NULL ? stack : "", "\n", MOST_LINES + 1);
    for (size_t i = 0; i < MOST_LINES && lines[i] != NULL; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (strlen(lines[i]) > LONGEST_LINE || !g_regex_match(place, lines[i], 0, &match))
            continue;
        g_autofree char *number = g_match_info_fetch(match, 2);
        StackFrame frame = {g_match_info_fetch(match, 1), g_ascii_strtoll(number, NULL, 10)};
        g_array_append_val(frames, frame);
    }
    return frames;
}
