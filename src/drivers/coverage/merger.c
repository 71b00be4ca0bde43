#include "drivers/coverage/merger.h"

#include "base/collections.h"
#include "base/process.h"

/* Whichever runtime is the newest. */
#define RUNTIME_CONFIG                                                                             \
    "{\"runtimeOptions\": {\"rollForward\": \"LatestMajor\","                                      \
    " \"framework\": {\"name\": \"Microsoft.NETCore.App\", \"version\": \"6.0.0\"}}}"

extern const char lanes_merger_dll[];
extern const size_t lanes_merger_dll_size;

static bool write_file(const char *path, const char *bytes, size_t length, GError **error)
{
    return g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600,
                                    error);
}

bool merger_run(const Dotnet *dotnet, const char *tool_folder, const GPtrArray *inputs,
                MergerOutputs outputs, const char *scratch, int cancel_fd, GError **error)
{
    g_autofree char *program = g_build_filename(scratch, "lanes.merger.dll", NULL),
                    *config = g_build_filename(scratch, "lanes.merger.runtimeconfig.json", NULL),
                    *list = g_build_filename(scratch, "inputs", NULL);
    g_autoptr(GString) paths = g_string_new(NULL), output = g_string_new(NULL);
    for (EACH(const char, input, inputs))
        g_string_append_c(g_string_append(paths, input), '\0');
    if (!write_file(program, lanes_merger_dll, lanes_merger_dll_size, error) ||
        !write_file(config, RUNTIME_CONFIG, strlen(RUNTIME_CONFIG), error) ||
        !write_file(list, paths->str, paths->len, error))
        return false;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, dotnet->program, "exec", program, tool_folder, list, NULL);
    const char *operations[][2] = {{"MergeToCobertura", outputs.cobertura},
                                   {"MergeToCoverage", outputs.binary},
                                   {"MergeToXml", outputs.xml}};
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (operations[i][1] != NULL)
            g_strv_builder_add_many(builder, operations[i][0], operations[i][1], NULL);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    int code;
    return process_run(&(ProcessRequest){(const char *const *)arguments, .cancel_fd = cancel_fd},
                       output, &code, error) &&
           (code == 0 || fail(error, EXIT_SETUP,
                              "Microsoft's coverage tool cannot add up its reports; update "
                              "Microsoft.NET.Test.Sdk, or ask for the format cobertura: %s",
                              g_strchomp(output->str)));
}
