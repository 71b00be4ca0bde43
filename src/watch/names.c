#include "watch/names.h"

#include "base/collections.h"

static bool matches_any(const char *name, const char *const *patterns)
{
    for (; *patterns != NULL; patterns++)
        if (g_pattern_match_simple(*patterns, name))
            return true;
    return false;
}

FolderRole name_folder_role(const char *name)
{
    if (name[0] == '.' ||
        g_strv_contains(WORDS("node_modules", "__pycache__", "TestResults"), name))
        return FOLDER_IGNORED;
    return g_strv_contains(WORDS("bin", "obj", "artifacts"), name) ? FOLDER_OF_BUILD
                                                                   : FOLDER_WATCHED;
}

bool name_makes_output(const char *file, const char *folder)
{
    return matches_any(file, WORDS("*.*proj")) ||
           (g_str_equal(folder, "artifacts") &&
            matches_any(file, WORDS("*.sln", "*.slnx", "Directory.Build.props", ".git")));
}

bool name_is_noise(const char *name)
{
    return matches_any(name, WORDS(".*.sw?", "*.swp", "4913", "*~", ".#*", "#*#", "*.kate-swp",
                                   "*___jb_???___", ".goutputstream-*", "*.crswap", "*.tmp",
                                   "*.TMP", "*.bak", "*.orig", ".DS_Store", ".nfs*", ".lanes-*",
                                   "*.log", "*.binlog", "nohup.out"));
}

bool name_is_source(const char *name)
{
    return matches_any(name, WORDS("*.cs", "*.fs", "*.vb"));
}
