/* lanes doctor */
#include "base/collections.h"
#include "base/files.h"
#include "base/scratch.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "lane/lane.h"
#include "project/sdk.h"
#include "report/console/text.h"
#include "services/preset.h"

#define ALLOW_NAMESPACES "kernel.apparmor_restrict_unprivileged_userns=0"

enum {
    NAME_WIDTH = 16,
    INDENT = 6 + NAME_WIDTH,
};

static const char *const isolation_fixes[][2] = {
    {"GitHub Actions", "- run: sudo sysctl -w " ALLOW_NAMESPACES},
    {"Azure Pipelines", "- script: sudo sysctl -w " ALLOW_NAMESPACES},
    {"Docker", "docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
               "--security-opt systempaths=unconfined IMAGE"},
    {"Ubuntu 24.04",
     "echo " ALLOW_NAMESPACES " | sudo tee /etc/sysctl.d/60-lanes.conf && sudo sysctl --system"},
    {"A limit of 0", "sudo sysctl -w user.max_user_namespaces=15000 user.max_net_namespaces=15000 "
                     "user.max_mnt_namespaces=15000"},
};

/* Both forms of the answer. */
typedef struct {
    ConsoleText out;
    json_t *checks;
    bool lacks_a_need; /* lanes.ini asks for something that this machine cannot give */
} Findings;

/* `lost` is NULL when it works. */
static void add_check(Findings *findings, const char *name, const char *detail, const char *lost)
{
    console_text_add(&findings->out, STYLE_PLAIN, "%-6s%-*s ", lost == NULL ? "ok" : "LOST",
                     NAME_WIDTH - 1, name);
    console_text_add_hanging(&findings->out, STYLE_PLAIN, INDENT, detail);
    if (lost != NULL)
        console_text_add_block(&findings->out, STYLE_PLAIN, INDENT, lost);
    json_array_append_new(findings->checks,
                          json_pack("{s:o, s:b, s:o, s:o}", "name", json_text(name), "works",
                                    lost == NULL, "detail", json_text(detail), "lost",
                                    json_text(lost)));
}

/* Opens a lane of that kind with one output folder, both below `folder`. */
static Lane *try_lane(LaneKind kind, const char *folder, GError **error)
{
    g_autoptr(GArray) mounts = mounts_of_temp_folders();
    g_autofree char *copied = g_build_filename(folder, "copied", NULL);
    g_autofree char *kept = g_build_filename(folder, "kept", NULL);
    mounts_add(mounts, MOUNT_OUTPUT, copied, "copied");
    LaneSpec spec = {.kind = kind,
                     .reserved = (const char *const[]){NULL},
                     .kept_folder = kept,
                     .mounts = mounts,
                     .held_fd = -1};
    return folder_make(copied, error) && folder_make(kept, error) ? lane_open(&spec, error) : NULL;
}

static void check_port_mapping(Findings *findings, const char *folder, const char *refusal)
{
    g_autoptr(GError) error = NULL;
    Lane *lane = try_lane(LANE_MAPPED_PORTS, folder, &error);
    add_check(findings, "isolation", refusal,
              lane != NULL
                  ? "Not private, and so used by one host at a time: UDP ports, the names of Unix\n"
                    "sockets, /dev/shm, [private] paths and a literal path in /tmp.\n"
                    "Tests see all of the machine's processes."
                  : "Lanes share ports and files, so suites run whole unless you pass -j.\n"
                    "Lanes take turns with a service, unless a variable tells tests its port.");
    add_check(findings, "port mapping",
              lane != NULL
                  ? "each lane has its own TCP ports, services, display and TMPDIR, and a\n"
                    "copy of the output folder once two hosts want a file there"
                  : error->message,
              lane != NULL ? NULL : "It would have kept TCP ports private without namespaces.");
    if (lane != NULL)
        g_free(lane_free(lane));
}

/* Returns whether lanes get all of their isolation. */
static bool check_isolation(Findings *findings, const char *folder)
{
    g_autoptr(GError) error = NULL;
    Lane *lane = try_lane(LANE_NAMESPACES, folder, &error);
    if (lane == NULL) {
        check_port_mapping(findings, folder, error->message);
        return false;
    }
    bool is_whole = lane_missing_isolation(lane) == NULL;
    add_check(findings, "isolation",
              is_whole ? "each lane has its own loopback, /tmp, processes and output folder"
                       : lane_missing_isolation(lane),
              is_whole ? NULL : "The rest of the isolation holds.");
    const char *sealed_by = lane_sealed_by(lane);
    add_check(findings, "way out",
              sealed_by != NULL ? sealed_by : "tests reach what this machine reaches",
              sealed_by == NULL ? NULL
                                : "Tests reach only their own lane. --network host gives them the "
                                  "machine's network.");
    g_free(lane_free(lane));
    return is_whole;
}

static void check_dotnet(Findings *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Dotnet) dotnet = dotnet_find(&error);
    g_autofree char *here = g_get_current_dir();
    bool builds = dotnet != NULL && sdk_check(dotnet, here, &error);
    g_autofree char *versions = builds ? sdk_versions(dotnet) : NULL;
    add_check(findings, ".NET SDK", builds ? versions : error->message,
              builds           ? NULL
              : dotnet != NULL ? "Only built assemblies can run."
                               : "Only suites of commands can run.");
}

static void check_presets(Findings *findings, const Config *config)
{
    for (Preset preset = 0; preset < PRESET_NONE; preset++) {
        const ServiceConfig *service = NULL;
        for (EACH(const ServiceConfig, each, config->services))
            if (each->preset == preset)
                service = each;
        g_autoptr(GError) error = NULL;
        bool works = service != NULL ? preset_check_programs(service, &error)
                                     : preset_check_defaults(preset, &error);
        findings->lacks_a_need |= !works && service != NULL;
        add_check(findings, preset_names[preset],
                  works ? "its programs are installed" : error->message,
                  works             ? NULL
                  : service != NULL ? "lanes.ini uses it."
                                    : "Nothing here uses it.");
    }
}

static json_t *add_fixes(ConsoleText *out, bool are_needed)
{
    json_t *fixes = json_object();
    g_string_append(out->text, are_needed ? "\nTo allow isolation\n" : "");
    for (size_t i = 0; are_needed && i < G_N_ELEMENTS(isolation_fixes); i++) {
        const char *where = isolation_fixes[i][0], *line = isolation_fixes[i][1];
        g_string_append_printf(out->text, "  %-*s%s\n", INDENT - 2, where, line);
        json_object_set_new(fixes, where, json_string(line));
    }
    return fixes;
}

int command_doctor(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "doctor", error))
        return EXIT_USAGE;
    if (options.targets[0] != NULL)
        return fail(error, EXIT_USAGE, "`lanes doctor` takes no argument but --json and --config");
    g_autofree char *folder = scratch_make("doctor-", error);
    if (folder == NULL)
        return EXIT_SETUP;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) document = json_pack("{s:i, s:[]}", "version", 1, "checks");
    Findings findings = {{text}, json_object_get(document, "checks")};
    bool is_isolated = check_isolation(&findings, folder);
    findings.lacks_a_need = !is_isolated && options.config->settings.isolation == ISOLATION_REQUIRE;
    check_dotnet(&findings);
    check_presets(&findings, options.config);
    json_object_set_new(document, "fixes", add_fixes(&findings.out, !is_isolated));
    ExitCode code = print_answer(options.json, document, text, error);
    return findings.lacks_a_need ? EXIT_SETUP : code;
}
