/* A profiler for the .NET runtime, which logs the modules, methods and types that a process uses.
 *
 * It is a notification profiler, so it runs beside any other. It is linked to no C library, and
 * takes that of its process. Callbacks come on any thread. Slots and ids are those of corprof.idl.
 */
#include "model/input_log.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define NO_INTERFACE ((Result)0x80004002)
/* Ends the profiler without a message. */
#define CANCEL_ACTIVATION ((Result)0x80131375)

enum {
    MONITOR_CLASS_LOADS = 0x2,
    MONITOR_MODULE_LOADS = 0x4,
    MONITOR_JIT_COMPILATION = 0x20,
    MAX_PATH_UNITS = 4096,
    MAX_RUNTIME_MODULES = 1024,
};

enum {
    QUERY_INTERFACE = 0,
    FACTORY_CREATE_INSTANCE = 3,
    CALLBACK_INITIALIZE = 3,
    CALLBACK_MODULE_LOAD_FINISHED = 14,
    CALLBACK_CLASS_LOAD_FINISHED = 19,
    CALLBACK_JIT_COMPILATION_STARTED = 23,
    CALLBACK_JIT_INLINING = 28,
    CALLBACK_LOAD_AS_NOTIFICATION_ONLY = 97,
    CALLBACK_SLOTS = 98,
    INFO_GET_CLASS_ID_INFO = 14,
    INFO_GET_FUNCTION_INFO = 15,
    INFO_SET_EVENT_MASK = 16,
    INFO_GET_MODULE_INFO = 20,
};

typedef int32_t Result;
typedef uintptr_t Id;
typedef void (*Slot)(void);

typedef struct {
    const Slot *slots;
} Object;

typedef struct {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
} Guid;

/* A method of the runtime's ICorProfilerInfo, with parameters of these types. */
#define INFO(slot, ...) ((Result(*)(Object *, __VA_ARGS__))info->slots[slot])

static Object *info;
static atomic_int log_fd = -1;
static int own_pid;
/* The folder of the shared frameworks. Their code is known by its files, so it is not logged. */
static uint16_t runtime_folder[MAX_PATH_UNITS];
static size_t runtime_folder_units;
static _Atomic Id runtime_modules[MAX_RUNTIME_MODULES];

static void spoil_log(void)
{
    int fd = atomic_exchange(&log_fd, -1);
    if (fd >= 0)
        (void)!ftruncate(fd, 0);
}

static void append(InputLogEntry *entry)
{
    entry->pid = own_pid;
    int fd = log_fd;
    if (fd >= 0 && write(fd, entry, entry->length) != (ssize_t)entry->length)
        spoil_log();
}

static void log_use(InputLogKind kind, Id module, uint32_t token)
{
    for (size_t i = 0; i < MAX_RUNTIME_MODULES && runtime_modules[i] != 0; i++)
        if (runtime_modules[i] == module)
            return;
    append(&(InputLogEntry){sizeof(InputLogEntry), kind, .token = token, .module = module});
}

/* The first module is the core library, in FOLDER/Microsoft.NETCore.App/VERSION. */
static void find_runtime_folder(const uint16_t *path, size_t units)
{
    static const uint16_t name[] = u"/shared/Microsoft.NETCore.App/";
    size_t size = sizeof name - sizeof *name;
    for (size_t i = 0; i + size / sizeof *name <= units; i++)
        if (memcmp(path + i, name, size) == 0)
            runtime_folder_units = i + strlen("/shared/");
    memcpy(runtime_folder, path, runtime_folder_units * sizeof *path);
}

static bool add_runtime_module(Id module, const uint16_t *path, size_t units)
{
    static atomic_flag has_seen_one = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_seen_one))
        find_runtime_folder(path, units);
    if (runtime_folder_units == 0 || units < runtime_folder_units ||
        memcmp(path, runtime_folder, runtime_folder_units * sizeof *path) != 0)
        return false;
    for (size_t i = 0; i < MAX_RUNTIME_MODULES; i++)
        if (atomic_compare_exchange_strong(&runtime_modules[i], &(Id){0}, module))
            return true;
    return false;
}

static Result on_module_loaded(Object *self, Id module, Result status)
{
    struct {
        InputLogEntry entry;
        uint16_t path[MAX_PATH_UNITS];
    } whole;
    uint32_t units = 0;
    if (INFO(INFO_GET_MODULE_INFO, Id, void **, uint32_t, uint32_t *, uint16_t *, Id *)(
            info, module, &(void *){NULL}, MAX_PATH_UNITS, &units, whole.path, &(Id){0}) < 0 ||
        units > MAX_PATH_UNITS)
        units = 0;
    if (add_runtime_module(module, whole.path, units))
        return 0;
    /* The id of one that was unloaded may be used again. */
    for (size_t i = 0; i < MAX_RUNTIME_MODULES && runtime_modules[i] != 0; i++)
        atomic_compare_exchange_strong(&runtime_modules[i], &(Id){module}, UINTPTR_MAX);
    whole.entry = (InputLogEntry){sizeof whole.entry + units * sizeof *whole.path, LOG_MODULE,
                                  .module = module};
    append(&whole.entry);
    return 0;
}

static Result on_class_loaded(Object *self, Id class, Result status)
{
    Id module = 0;
    uint32_t token = 0;
    if (INFO(INFO_GET_CLASS_ID_INFO, Id, Id *, uint32_t *)(info, class, &module, &token) < 0)
        spoil_log();
    else if (module != 0) /* an array has none */
        log_use(LOG_TYPE, module, token);
    return 0;
}

/* An emitted method has no token. The code that emits it is logged, and so is what it calls. */
static Result on_compilation_started(Object *self, Id function, int32_t is_safe_to_block)
{
    Id module = 0;
    uint32_t token = 0;
    if (INFO(INFO_GET_FUNCTION_INFO, Id, Id *, Id *, uint32_t *)(info, function, NULL, &module,
                                                                 &token) < 0)
        spoil_log();
    else
        log_use(LOG_METHOD, module, token);
    return 0;
}

static Result on_inlining(Object *self, Id caller, Id callee, int32_t *out_is_allowed)
{
    *out_is_allowed = true;
    return on_compilation_started(self, callee, false);
}

static Result load_as_notification_only(Object *self, int32_t *out_is_so)
{
    *out_is_so = true;
    return 0;
}

static int open_log(void)
{
    const char *folder = getenv(INPUT_LOG_VARIABLE);
    struct rlimit mark;
    if (folder == NULL || getrlimit(RLIMIT_LOCKS, &mark) != 0)
        return -1;
    char path[MAX_PATH_UNITS];
    int length = snprintf(path, sizeof path, "%s/%d", folder, (int)(mark.rlim_cur - FIRST_MARK));
    return length < (int)sizeof path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
}

static Result initialize(Object *self, Object *runtime)
{
    static const Guid info_id = {
        0x28B5557D, 0x3F3F, 0x48B4, {0x90, 0xB2, 0x5F, 0x9E, 0xEA, 0x2F, 0x6C, 0x48}};
    Result (*query)(Object *, const Guid *, Object **) =
        (Result(*)(Object *, const Guid *, Object **))runtime->slots[QUERY_INTERFACE];
    int fd = open_log();
    log_fd = fd;
    if (fd < 0 || query(runtime, &info_id, &info) < 0 ||
        INFO(INFO_SET_EVENT_MASK, uint32_t)(info, MONITOR_CLASS_LOADS | MONITOR_MODULE_LOADS |
                                                      MONITOR_JIT_COMPILATION) < 0)
        return CANCEL_ACTIVATION;
    own_pid = getpid();
    append(&(InputLogEntry){sizeof(InputLogEntry), LOG_PROFILED});
    return 0;
}

static Result do_nothing(void)
{
    return 0;
}

/* IUnknown, IClassFactory, and ICorProfilerCallback 1 to 11. Their first words tell them apart. */
static Result query_interface(Object *self, const Guid *id, Object **out)
{
    static const uint32_t known[] = {0,          1,          0x176FBED1, 0x8A8CC829, 0x4FD2ED52,
                                     0x7B63B2E3, 0x8DFBA405, 0xFC13DF4B, 0xF76A2DBA, 0x5BED9B15,
                                     0x27583EC3, 0xCEC5B60E, 0x42350846};
    *out = NULL;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (id->first == known[i])
            *out = self;
    return *out != NULL ? 0 : NO_INTERFACE;
}

static Result create_instance(Object *self, Object *outer, const Guid *id, Object **out)
{
    static Slot slots[CALLBACK_SLOTS];
    static Object callback = {slots};
    for (size_t i = 0; i < CALLBACK_SLOTS; i++)
        slots[i] = (Slot)do_nothing;
    slots[QUERY_INTERFACE] = (Slot)query_interface;
    slots[CALLBACK_INITIALIZE] = (Slot)initialize;
    slots[CALLBACK_MODULE_LOAD_FINISHED] = (Slot)on_module_loaded;
    slots[CALLBACK_CLASS_LOAD_FINISHED] = (Slot)on_class_loaded;
    slots[CALLBACK_JIT_COMPILATION_STARTED] = (Slot)on_compilation_started;
    slots[CALLBACK_JIT_INLINING] = (Slot)on_inlining;
    slots[CALLBACK_LOAD_AS_NOTIFICATION_ONLY] = (Slot)load_as_notification_only;
    return query_interface(&callback, id, out);
}

Result DllGetClassObject(const Guid *class, const Guid *id, Object **out);

Result DllGetClassObject(const Guid *class, const Guid *id, Object **out)
{
    static const Slot slots[] = {
        (Slot)query_interface, (Slot)do_nothing,
        (Slot)do_nothing, [FACTORY_CREATE_INSTANCE] = (Slot)create_instance, (Slot)do_nothing};
    static Object factory = {slots};
    return query_interface(&factory, id, out);
}
