#include "project/deps.h"

#include <string.h>

/* "Name/1.2.3" */
static const char *library_key(const json_t *deps, const char *name)
{
    size_t length = strcspn(name, "*");
    for (EACH_KEY(key, json_object_get(deps, "libraries"))) {
        /* The version of a bare reference is its assembly's, which says little. */
        if (g_ascii_strncasecmp(key, name, length) == 0 && strchr(key, '/') != NULL &&
            (name[length] == '*' || key[length] == '/') &&
            g_strcmp0(json_get_string(VALUE_AT(key), "type"), "reference") != 0)
            return key;
    }
    return NULL;
}

static const char *runtime_target(const json_t *deps)
{
    return json_get_string(json_object_get(deps, "runtimeTarget"), "name");
}

/* The library's runtime asset with that file name: "lib/net8.0/testhost.dll". */
static const char *runtime_asset(const json_t *deps, const char *key, const char *file)
{
    const json_t *target = json_object_get(json_object_get(deps, "targets"), runtime_target(deps));
    for (EACH_KEY(asset, json_object_get(json_object_get(target, key), "runtime"))) {
        const char *slash = strrchr(asset, '/');
        if (g_ascii_strcasecmp(slash != NULL ? slash + 1 : asset, file) == 0)
            return asset;
    }
    return NULL;
}

const char *deps_version(const json_t *deps, const char *name)
{
    const char *key = library_key(deps, name);
    return key != NULL ? strchr(key, '/') + 1 : NULL;
}

bool deps_has_project_output(const json_t *deps, const char *assembly)
{
    for (EACH_KEY(key, json_object_get(deps, "libraries"))) {
        if (g_strcmp0(json_get_string(VALUE_AT(key), "type"), "project") == 0 &&
            runtime_asset(deps, key, assembly) != NULL)
            return true;
    }
    return false;
}

char *deps_target_framework(const json_t *deps)
{
    /* ".NETCoreApp,Version=v8.0", perhaps with "/linux-x64" after it. */
    const char *target = runtime_target(deps);
    const char *marker = target != NULL ? strstr(target, ",Version=v") : NULL;
    if (marker == NULL)
        return NULL;
    const char *start = marker + strlen(",Version=v");
    g_autofree char *version = g_strndup(start, strspn(start, "0123456789."));
    if (g_str_has_prefix(target, ".NETStandard"))
        return g_strconcat("netstandard", version, NULL);
    if (g_str_has_prefix(target, ".NETFramework")) {
        GString *name = g_string_append(g_string_new("net"), version);
        g_string_replace(name, ".", "", 0);
        return g_string_free(name, false);
    }
    return g_strconcat(g_ascii_strtoll(version, NULL, 10) < 5 ? "netcoreapp" : "net", version,
                       NULL);
}

char *deps_package_file(const json_t *deps, const char *package, const char *file)
{
    const char *key = library_key(deps, package);
    const json_t *library = json_object_get(json_object_get(deps, "libraries"), key);
    const char *folder = json_get_string(library, "path");
    const char *asset = runtime_asset(deps, key, file);
    return folder != NULL && asset != NULL ? g_build_filename(folder, asset, NULL) : NULL;
}

static void forget_version(json_t *libraries, const char *key, const char *name)
{
    json_t *library = json_object_get(libraries, key),
           *assets = json_object_get(library, "runtime");
    for (EACH_KEY(asset, assets))
        json_object_del(VALUE_AT(asset), "fileVersion");
    json_object_set(libraries, name, library);
    json_object_del(libraries, key);
    for (EACH_KEY(other, libraries)) {
        json_t *needs = json_object_get(VALUE_AT(other), "dependencies");
        if (json_object_get(needs, name) != NULL)
            json_object_set_new(needs, name, json_null());
    }
}

char *deps_without_project_versions(const json_t *deps)
{
    g_autoptr(json_t) copy = json_deep_copy(deps);
    json_t *targets = json_object_get(copy, "targets");
    for (EACH_KEY(key, json_object_get(deps, "libraries"))) {
        if (g_strcmp0(json_get_string(VALUE_AT(key), "type"), "project") != 0 ||
            strchr(key, '/') == NULL)
            continue;
        g_autofree char *name = g_strndup(key, strcspn(key, "/"));
        forget_version(json_object_get(copy, "libraries"), key, name);
        for (EACH_KEY(target, targets))
            forget_version(VALUE_AT(target), key, name);
    }
    return json_dumps(copy, JSON_COMPACT);
}
