#include "watch/names.h"

#include "base/collections.h"
#include "base/text.h"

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
    return text_matches_any_glob(WORDS("*.*proj"), file) ||
           (g_str_equal(folder, "artifacts") &&
            text_matches_any_glob(WORDS("*.sln", "*.slnx", "Directory.Build.props", ".git"), file));
}

bool name_is_noise(const char *name)
{
    return text_matches_any_glob(WORDS(".*.sw?", "*.swp", "4913", "*~", ".#*", "#*#", "*.kate-swp",
                                       "*___jb_???___", ".goutputstream-*", "*.crswap", "*.tmp",
                                       "*.TMP", "*.bak", "*.orig", ".DS_Store", ".nfs*", ".lanes-*",
                                       "*.log", "*.binlog", "nohup.out"),
                                 name);
}

bool name_is_source(const char *name)
{
    return text_matches_any_glob(WORDS("*.cs", "*.fs", "*.vb"), name);
}
