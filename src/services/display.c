/* use = display: Xvfb and a window manager. */
#include "base/collections.h"
#include "services/preset_rules.h"

static void start(StartPlan *plan)
{
    const Placement *placement = plan->placement;
    g_autofree char *display = g_strdup_printf(":%d", placement->port);
    /* It prints its number when it is ready. On the machine's network it keeps out of the shared
     * /tmp, where a server that is killed would leave its socket. */
    start_plan_add(plan, READY_PRINTED,
                   KEYS("Xvfb", display, "-displayfd", "1", "-screen", "0", plan->config->screen,
                        "-fbdir", ".", "-noreset", "-s", "0", "-nolisten", "tcp",
                        placement->own_network ? "-listen" : "-nolisten", "unix"))
        ->text = "^\\d+$";
    start_plan_add_user_command(plan, READY_MANAGED, "window-manager", plan->config->manager);
}

static bool check_programs(const ServiceConfig *config, GError **error)
{
    const char *manager = config->manager != NULL ? config->manager[0] : NULL;
    return require_program("Xvfb", "xvfb", error) &&
           (g_strcmp0(manager, "openbox") != 0 || require_program(manager, "openbox", error));
}

static void add_removals(GStrvBuilder *variables)
{
    g_strv_builder_add_many(variables, "XAUTHORITY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET",
                            "SESSION_MANAGER", "AT_SPI_BUS_ADDRESS", "XDG_CURRENT_DESKTOP",
                            "DESKTOP_SESSION", "XMODIFIERS", "GTK_IM_MODULE", "QT_IM_MODULE", NULL);
}

static void add_variables(const ServiceConfig *config, const Placement *placement,
                          GStrvBuilder *variables)
{
    strv_add_printf(variables, "DISPLAY=:%d", placement->port);
    /* With no address a client would look for the user's bus, or start one. */
    g_strv_builder_add_many(variables, "DBUS_SESSION_BUS_ADDRESS=disabled:", "XDG_SESSION_TYPE=x11",
                            "GDK_BACKEND=x11", "QT_QPA_PLATFORM=xcb", "SDL_VIDEODRIVER=x11", NULL);
}

static void add_guards(const ServiceConfig *config, GStrvBuilder *reserved, GArray *mounts)
{
    g_strv_builder_add_many(reserved, "*/.X11-unix/*", "*/.ICE-unix/*", "@/tmp/dbus-*",
                            "/tmp/dbus-*", NULL);
    const char *folder = g_getenv("XDG_RUNTIME_DIR");
    g_autoptr(GDir) listing = folder == NULL ? NULL : g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, "wayland-") || g_strv_contains(KEYS("bus", "at-spi"), name))
            mounts_add(mounts, MOUNT_HIDDEN, path, NULL);
    }
}

const PresetRules display_preset = {.start = start,
                                    .check_programs = check_programs,
                                    .add_removals = add_removals,
                                    .add_variables = add_variables,
                                    .add_guards = add_guards};
