#include "project/references.h"

#include "base/collections.h"
#include "base/files.h"
#include "formats/xml.h"
#include "project/paths.h"

static void reference_clear(void *data)
{
    Reference *reference = data;
    g_free(reference->package);
    g_free(reference->file);
}

static void add_references(GArray *found, const XmlNode *node, const char *file)
{
    const char *names = g_ascii_strcasecmp(node->name, "PackageReference") == 0
                            ? xml_attribute(node, "Include")
                            : xml_attribute(node, "Sdk");
    g_auto(GStrv) packages = g_strsplit(names != NULL ? names : "", ";", -1);
    for (char **package = packages; *package != NULL; package++) {
        Reference reference = {g_strdup(g_strstrip(*package)), g_strdup(file)};
        g_array_append_val(found, reference);
    }
    for (EACH(const XmlNode, child, node->children))
        add_references(found, child, file);
}

static void search(GArray *found, const char *root, const char *folder)
{
    static const char *const kinds[] = {".csproj", ".fsproj",  ".vbproj",
                                        ".props",  ".targets", NULL};
    static const char *const generated[] = {"bin", "obj", "node_modules", "TestResults", NULL};
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autofree char *bytes = NULL;
        gsize length;
        if (**name == '.' || g_strv_contains(generated, *name))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
                search(found, root, path);
        } else if (path_has_any_suffix(*name, kinds) &&
                   g_file_get_contents(path, &bytes, &length, NULL)) {
            g_autoptr(XmlNode) project = xml_parse(bytes, length, NULL);
            if (project != NULL)
                add_references(found, project, path_inside(path, root));
        }
    }
}

GArray *references_find(const char *folder)
{
    GArray *found = array_new(sizeof(Reference), reference_clear);
    search(found, folder, folder);
    return found;
}
