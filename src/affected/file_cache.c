#include "affected/file_cache.h"

#include "affected/environment.h"
#include "base/collections.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "project/assembly.h"
#include "project/deps.h"
#include "project/paths.h"

#include <unistd.h>

#define PASSWORD_FILES                                                                             \
    "^/run/secrets/|/([^/]*secrets?[^/]*\\.(json|xml|ya?ml|ini|txt|config)|[^/"                    \
    "]*\\.env|\\.env\\.[^/]*|"                                                                     \
    "\\.(pgpass|netrc|npmrc|my\\.cnf|git-credentials)|credentials?(\\.\\w+)?|passwords?(\\.\\w+)?" \
    "|nuget\\.config|"                                                                             \
    "appsettings\\.local\\.json|lanes\\.ini)$"
#define TEST_PLATFORMS                                                                             \
    "/(xunit\\.(abstractions|assert|core|execution|runner|v3)|nunit\\.(engine|framework)|"         \
    "nunit3\\.testadapter|testcentric|"                                                            \
    "mstest(adapter)?\\.|tunit\\.|testhost\\.|microsoft\\.(testplatform|testing|visualstudio\\."   \
    "testplatform)\\.)[^/]*$"

enum {
    MAX_PASSWORD_FILE_BYTES = 64 << 10
};

typedef struct {
    struct stat status;
    uint64_t hash; /* 0 until it is needed */
    bool is_read;
    Code *code;
} File;

struct FileCache {
    const char *tree;
    GHashTable *files; /* by path */
    GPtrArray *codes;
    GHashTable *deps; /* folder -> the documents of its deps.json files */
};

FileCache *file_cache_new(const char *tree)
{
    return NEW(FileCache, tree, table_by_text(g_free),
               g_ptr_array_new_with_free_func((GDestroyNotify)code_free),
               table_by_text((GDestroyNotify)g_ptr_array_unref));
}

void file_cache_free(FileCache *cache)
{
    g_hash_table_unref(cache->files);
    g_ptr_array_unref(cache->codes);
    g_hash_table_unref(cache->deps);
    g_free(cache);
}

bool path_is_test_platform(const char *path)
{
    static GRegex *names;
    return text_matches_cached(&names, TEST_PLATFORMS, path);
}

static File *file_at(FileCache *cache, const char *path)
{
    struct stat now;
    if (stat(path, &now) != 0 || !S_ISREG(now.st_mode) || now.st_size > MAX_INPUT_BYTES)
        return NULL;
    File *file = g_hash_table_lookup(cache->files, path);
    if (file == NULL || file->status.st_ino != now.st_ino || file->status.st_size != now.st_size ||
        timespec_usec(file->status.st_ctim) != timespec_usec(now.st_ctim))
        g_hash_table_insert(cache->files, g_strdup(path), file = NEW(File, now));
    return file;
}

static bool is_web_manifest(const char *path)
{
    return path_ends_in_any(path,
                            WORDS(".staticwebassets.runtime.json", "/MvcTestingAppManifest.json"));
}

/* The build writes the paths of the projects there. */
static uint64_t hash_without_tree(const FileCache *cache, const char *bytes, size_t length)
{
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)length);
    g_autofree char *start = g_strconcat("\"", cache->tree, "/", NULL);
    g_string_replace(text, start, "\"{tree}/", 0);
    return hash_bytes(text->str, text->len, 0);
}

uint64_t file_cache_hash(FileCache *cache, const char *path)
{
    static GRegex *names;
    File *file = file_at(cache, path);
    if (file == NULL || file->hash != 0)
        return file != NULL ? file->hash : 0;
    g_autofree char *bytes = NULL;
    size_t length;
    g_autoptr(json_t) deps =
        g_str_has_suffix(path, ".deps.json") ? json_read_file(path, NULL) : NULL;
    if (deps != NULL && (bytes = deps_without_project_versions(deps)) != NULL)
        file->hash = hash_text(bytes, 0);
    else if (is_web_manifest(path) && g_file_get_contents(path, &bytes, &length, NULL))
        file->hash = hash_without_tree(cache, bytes, length);
    else if (file->status.st_size > MAX_PASSWORD_FILE_BYTES ||
             !text_matches_cached(&names, PASSWORD_FILES, path))
        file->hash = hash_file(path, &file->hash) ? file->hash : 0;
    else if (g_file_get_contents(path, &bytes, &length, NULL))
        file->hash = digest_of_secrets(cache->tree, bytes, length, NULL);
    return file->hash;
}

Code *file_cache_code(FileCache *cache, const char *path)
{
    File *file = file_at(cache, path);
    char *contents;
    size_t length;
    if (file != NULL && !file->is_read && g_file_get_contents(path, &contents, &length, NULL)) {
        g_autoptr(GBytes) bytes = g_bytes_new_take(contents, length);
        file->is_read = true;
        g_ptr_array_add(cache->codes, file->code = code_read(bytes, cache->tree));
    }
    return file != NULL ? file->code : NULL;
}

static void free_document(void *document)
{
    json_decref(document);
}

static bool is_project_output(FileCache *cache, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    GPtrArray *documents = g_hash_table_lookup(cache->deps, folder);
    if (documents == NULL) {
        g_hash_table_insert(cache->deps, g_strdup(folder),
                            documents = g_ptr_array_new_with_free_func(free_document));
        g_auto(GStrv) names = folder_names(folder);
        for (char **each = names; *each != NULL; each++) {
            g_autofree char *file = g_build_filename(folder, *each, NULL);
            if (g_str_has_suffix(file, ".deps.json"))
                g_ptr_array_add(documents, json_read_file(file, NULL));
        }
    }
    for (EACH(const json_t, document, documents))
        if (deps_has_project_output(document, name))
            return true;
    return false;
}

Code *file_cache_built_code(FileCache *cache, const char *path)
{
    if (!g_str_has_suffix(path, ".dll") || path_is_test_platform(path))
        return NULL;
    g_autofree char *symbols = assembly_file_beside(path, ".pdb");
    bool is_built = access(symbols, F_OK) == 0 || g_str_has_suffix(path, ".resources.dll") ||
                    is_project_output(cache, path);
    Code *code = is_built ? file_cache_code(cache, path) : NULL;
    return code != NULL && !code_is_precompiled(code) && code_has_distinct_keys(code) ? code : NULL;
}
