#include "formats/setting_value.h"

int value_integer(const char *text, int fallback)
{
    g_autofree char *bare = g_strstrip(g_strdup(text != NULL ? text : ""));
    gint64 value;
    return g_ascii_string_to_signed(bare, 10, INT32_MIN, INT32_MAX, &value, NULL) ? (int)value
                                                                                  : fallback;
}

int64_t value_usec(const char *text)
{
    static const struct {
        const char *pattern;
        int64_t usec;
    } units[] = {{"|ms|mils?|milliseconds?", G_TIME_SPAN_MILLISECOND},
                 {"s|secs?|seconds?", G_TIME_SPAN_SECOND},
                 {"m|mins?|minutes?", G_TIME_SPAN_MINUTE},
                 {"h|hours?", G_TIME_SPAN_HOUR},
                 {"d|days?", G_TIME_SPAN_DAY}};
    for (size_t i = 0; text != NULL && i < G_N_ELEMENTS(units); i++) {
        g_autofree char *pattern = g_strdup_printf("^\\d+(\\.\\d+)?\\s*(%s)$", units[i].pattern);
        if (g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
            double usec = g_ascii_strtod(text, NULL) * (double)units[i].usec;
            return (int64_t)MIN(usec, 1e17);
        }
    }
    return -1;
}
