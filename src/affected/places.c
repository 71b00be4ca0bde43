#include "affected/places.h"

#include "base/files.h"
#include "project/workspace.h"

#include "base/collections.h"
#include <string.h>

/* What differs from one start of a machine or a process to the next. */
#define VOLATILE_PATHS                                                                             \
    "^/(proc|sys|dev|(var/)?run/(nscd|systemd|user|lock))(/|$)|"                                   \
    "^/etc/(hosts|hostname|resolv\\.conf|machine-id|mtab|ld\\.so\\.cache)$|"                       \
    "/(clr-debug-pipe-|dotnet-diagnostic-|lttng-ust-)[^/]*$|/\\.lttng(/|$)|"                       \
    "^/tmp/(\\.dotnet[^/]*|\\.coreclr[^/]*|\\.(X11|ICE)-unix|\\.t?X\\d+-lock|\\.s\\.PGSQL[^/]*)(/" \
    "|$)|"                                                                                         \
    "/(\\.dotnet/corefx|\\.aspnet|DataProtection-Keys|cache/fontconfig|\\.cache/fontconfig)(/|$)|" \
    "^/var/lib/xkb(/|$)|/NUnit\\.Engine$"

enum {
    BASES = 3
};

static const char *const marks[BASES] = {"{dotnet}", "{output}", "{tree}"};

static const char *base_at(const Places *places, size_t index)
{
    return (const char *[BASES]){places->dotnet, places->output, places->tree}[index];
}

static const char *intern_joined(const char *start, const char *rest)
{
    g_autofree char *name = g_build_filename(start, rest, NULL);
    return g_intern_string(name);
}

const char *places_shorten(const Places *places, const char *path)
{
    for (size_t i = 0; i < BASES; i++) {
        const char *rest =
            base_at(places, i) != NULL ? path_inside(path, base_at(places, i)) : NULL;
        if (rest != NULL)
            return intern_joined(marks[i], rest);
    }
    return g_intern_string(path);
}

char *places_expand(const Places *places, const char *name)
{
    for (size_t i = 0; i < BASES; i++)
        if (g_str_has_prefix(name, marks[i]) && base_at(places, i) != NULL)
            return g_build_filename(base_at(places, i), name + strlen(marks[i]), NULL);
    return g_strdup(name);
}

/* Tools keep their own things in the system's folders and in the home's hidden folders, and go
 * there directly. */
const char *places_by_going_up(const Places *places, const char *path)
{
    if (places_shorten(places, path)[0] != '/')
        return NULL;
    size_t base = places->output != NULL ? 1 : 2;
    g_autoptr(GString) steps = g_string_new(marks[base]);
    g_autofree char *above = g_strdup(base_at(places, base));
    for (char *slash; (slash = strrchr(above, '/')) != NULL && slash != above;) {
        *slash = '\0';
        g_string_append(steps, "/..");
        const char *rest = path_inside(path, above);
        if (rest != NULL)
            return g_strv_contains(WORDS("/tmp", "/var", "/usr", "/etc"), above) ||
                           (rest[0] == '.' && g_str_equal(above, g_get_home_dir()))
                       ? NULL
                       : intern_joined(steps->str, rest);
    }
    return NULL;
}

bool places_are_below(const Places *places, const char *path)
{
    for (size_t i = 0; i < BASES; i++)
        if (base_at(places, i) != NULL && path_inside(base_at(places, i), path) != NULL)
            return true;
    return false;
}

bool places_ignore(const Places *places, const char *path)
{
    static GRegex *volatile_paths;
    if (volatile_paths == NULL)
        volatile_paths = g_regex_new(VOLATILE_PATHS, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    const char *in_tree = strcmp(places->tree, "/") != 0 ? path_inside(path, places->tree) : NULL;
    return in_tree != NULL ? path_inside(in_tree, WORKSPACE_STATE) != NULL
                           : g_regex_match(volatile_paths, path, 0, NULL);
}

bool places_is_for_results(const Places *places, const char *path)
{
    return (g_strcmp0(path, places->results) == 0 ||
            g_strcmp0(path_inside(path, places->tree), "TestResults") == 0) &&
           !places_are_below(places, path);
}
