#include "cli/stray_values.h"

#include "base/secrets.h"
#include "base/text.h"

#include <string.h>

static bool is_target(const char *word, const Config *config)
{
    for (size_t i = 0; i < config->suites->len; i++)
        if (strcmp(((SuiteConfig *)config->suites->pdata[i])->name, word) == 0)
            return true;
    return g_file_test(word, G_FILE_TEST_EXISTS);
}

static bool gives_value(const Flag *flag)
{
    return flag != NULL && flag->setting != NULL &&
           (flag->setting->letter == 'e' || flag->setting->letter == 'p');
}

static bool check_word(const char *word, const Flag *before, const Command *command, GError **error)
{
    if (text_matches("^\\w+://", word))
        return fail(error, EXIT_USAGE, "a URL is no target%s",
                    text_matches("^(redis|valkey)", word) ? "; put --queue before it" : "");
    if (command->flags != NULL)
        return true;
    if (gives_value(before) && !text_matches("^[^=]*\\.(dll|sln.?|..proj)$|^\\d{8}-\\d{6}-", word))
        return fail(error, EXIT_USAGE,
                    "the word after --%s %.*s=" SECRET_MASK " is no file, folder or suite. Quote a "
                    "value that has blanks, and repeat the flag for each name",
                    before->setting->name,
                    strchr(before->value, '=') != NULL ? (int)strcspn(before->value, "=") : 0,
                    before->value);
    g_autofree char *shown = secrets_mask(word);
    return strcmp(shown, word) == 0 ||
           fail(error, EXIT_USAGE,
                "%s is no file, folder or suite. A variable takes -e, a property takes -p:, and "
                "settings follow `--`",
                shown);
}

bool stray_values_check(const GArray *flags, const Command *command, const Config *config,
                        GError **error)
{
    bool awaits_test = command->run == command_why;
    for (size_t i = 0; i < flags->len; i++) {
        const Flag *flag = &g_array_index(flags, Flag, i);
        if (flag->setting != NULL)
            continue;
        if (!awaits_test && !is_target(flag->value, config) &&
            !check_word(flag->value, i > 0 ? flag - 1 : NULL, command, error))
            return false;
        awaits_test = false;
    }
    return true;
}
