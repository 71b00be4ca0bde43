#include "formats/metadata/waits.h"

#include "formats/metadata/instructions.h"
#include "formats/metadata/signature.h"

#include <string.h>

enum {
    MAX_DEPTH = 32,
    MAX_VALUES = 16,
    MAX_INPUTS = 4,
    HAS_THIS = 0x20,
    IS_GENERIC = 0x10,
    /* A longer wait is more likely one that something is to interrupt. */
    LONGEST_WAIT_MS = 60000,
    LONGEST_SUM_MS = 3600000,
};

/* What a method of the class library is to this file. */
typedef enum {
    ROLE_NONE,
    ROLE_SLEEP,
    ROLE_DELAY,
    ROLE_AWAIT,
    ROLE_MILLISECONDS,
    ROLE_SECONDS,
} Role;

static const struct {
    const char *type, *method;
    Role role;
} roles[] = {
    {"System.Threading.Thread", "Sleep", ROLE_SLEEP},
    {"System.Threading.Tasks.Task", "Delay", ROLE_DELAY},
    {"System.Threading.Tasks.Task", "GetAwaiter", ROLE_AWAIT},
    {"System.Threading.Tasks.Task", "ConfigureAwait", ROLE_AWAIT},
    {"System.Threading.Tasks.Task", "Wait", ROLE_AWAIT},
    {"System.TimeSpan", "FromMilliseconds", ROLE_MILLISECONDS},
    {"System.TimeSpan", "FromSeconds", ROLE_SECONDS},
};

/* `factor` milliseconds, times the input if there is one. An unknown value is 0. */
typedef struct {
    double factor;
    Token input; /* a field; or an argument, with its index as the row of TABLE_PARAM; or zeroed */
    bool is_delay; /* a task that takes so long */
} Value;

/* A method waits for `msec`, plus its inputs. */
typedef struct {
    bool is_read;
    uint8_t count;
    double msec;
    Value inputs[MAX_INPUTS];
} Summary;

struct Waits {
    const Streams *streams;
    const Tables *tables;
    uint8_t *roles;     /* by MemberRef row */
    uint32_t *resumes;  /* by Field row: the MoveNext of the async method whose state it is in */
    Summary *summaries; /* by Method row; NULL where the assembly never waits */
    unsigned depth;
};

/* A method while it is read. */
typedef struct {
    Waits *waits;
    Summary summary;
    Value stack[MAX_VALUES];
    size_t height;
    uint32_t resume; /* of an async method */
} Frame;

static bool find_roles(Waits *waits, Names *names)
{
    const Tables *tables = waits->tables;
    bool may_wait = false;
    for (uint32_t row = 1; row <= tables_rows(tables, TABLE_MEMBER_REF); row++) {
        for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
            if (!tables_text_is(tables, MEMBER_REF_NAME, row, roles[i].method))
                continue;
            TypeName type = names_get(names, tables_token(tables, MEMBER_REF_PARENT, row));
            if (g_strcmp0(type.name, roles[i].type) == 0)
                waits->roles[row] = roles[i].role;
        }
        may_wait |= waits->roles[row] == ROLE_SLEEP || waits->roles[row] == ROLE_DELAY;
    }
    return may_wait;
}

static uint32_t find_named(const Tables *tables, RowList rows, Column column, const char *name)
{
    uint32_t row;
    while ((row = tables_next(tables, &rows)) != 0 && !tables_text_is(tables, column, row, name))
        continue;
    return row;
}

/* The compiler moves an async method's code to a type of its own, and its arguments to fields. */
static void find_async_methods(Waits *waits)
{
    const Tables *tables = waits->tables;
    waits->resumes =
        metadata_pool_new(tables->pool, uint32_t, tables_rows(tables, TABLE_FIELD) + 1);
    for (uint32_t type = 1; type <= tables_rows(tables, TABLE_TYPE_DEF); type++) {
        RowList fields = tables_list(tables, TYPE_DEF_FIELDS, type);
        if (find_named(tables, fields, FIELD_NAME, "<>t__builder") == 0)
            continue;
        uint32_t resume = find_named(tables, tables_list(tables, TYPE_DEF_METHODS, type),
                                     METHOD_NAME, "MoveNext");
        for (uint32_t field; (field = tables_next(tables, &fields)) != 0;)
            waits->resumes[field] = resume;
    }
}

Waits *waits_new(const Streams *streams, Names *names)
{
    const Tables *tables = names->tables;
    Waits *waits = metadata_pool_new(tables->pool, Waits, 1);
    *waits = (Waits){
        streams, tables,
        metadata_pool_new(tables->pool, uint8_t, tables_rows(tables, TABLE_MEMBER_REF) + 1)};
    if (!find_roles(waits, names))
        return waits;
    find_async_methods(waits);
    waits->summaries =
        metadata_pool_new(tables->pool, Summary, tables_rows(tables, TABLE_METHOD) + 1);
    return waits;
}

static void push(Frame *frame, Value value)
{
    frame->height %= MAX_VALUES;
    frame->stack[frame->height++] = value;
}

static Value pop(Frame *frame)
{
    return frame->height > 0 ? frame->stack[--frame->height] : (Value){0};
}

static void add_wait(Frame *frame, Value value, double times)
{
    Summary *summary = &frame->summary;
    value.factor *= times;
    if (!(value.factor > 0 && value.factor <= LONGEST_WAIT_MS))
        return;
    if (value.input.table == TABLE_MODULE)
        summary->msec += value.factor;
    else if (summary->count < MAX_INPUTS)
        summary->inputs[summary->count++] = value;
}

static const Summary *summary_of(Waits *waits, uint32_t row);

static bool exists(const Waits *waits, Token token, TableId table)
{
    return token.table == table && token.row <= tables_rows(waits->tables, table);
}

static void add_callee(Frame *frame, uint32_t row, const Value *arguments, size_t count)
{
    const Summary *callee = summary_of(frame->waits, row);
    frame->summary.msec += callee->msec;
    for (const Value *each = callee->inputs; each < callee->inputs + callee->count; each++)
        if (each->input.table == TABLE_PARAM && each->input.row < count)
            add_wait(frame, arguments[each->input.row], each->factor);
}

static Value result_of(Frame *frame, Role role, Value first)
{
    if (role == ROLE_SLEEP || (role == ROLE_AWAIT && first.is_delay))
        add_wait(frame, first, 1);
    first.factor *= role == ROLE_SECONDS ? 1000 : 1;
    first.is_delay = role == ROLE_DELAY;
    return role == ROLE_DELAY || role >= ROLE_MILLISECONDS ? first : (Value){0};
}

static void call(Frame *frame, Token method, bool constructs)
{
    const Waits *waits = frame->waits;
    if (method.table == TABLE_METHOD_SPEC)
        method = tables_token(waits->tables, METHOD_SPEC_METHOD, method.row);
    bool is_own = exists(waits, method, TABLE_METHOD);
    Span signature =
        tables_blob(waits->tables, is_own ? METHOD_SIGNATURE : MEMBER_REF_SIGNATURE, method.row);
    uint8_t convention = span_read(&signature, 1);
    if ((convention & IS_GENERIC) != 0)
        span_read_packed(&signature);
    size_t count = span_read_packed(&signature) + ((convention & HAS_THIS) != 0);
    Value arguments[MAX_VALUES] = {0}, result = {0};
    count = MIN(count, MAX_VALUES);
    for (size_t i = count; i > constructs; i--)
        arguments[i - 1] = pop(frame);
    if (is_own)
        add_callee(frame, method.row, arguments, count);
    else if (exists(waits, method, TABLE_MEMBER_REF))
        result = result_of(frame, waits->roles[method.row], arguments[0]);
    if (constructs || span_peek(signature) != ELEMENT_VOID)
        push(frame, result);
}

static void store_field(Frame *frame, Token field, uint32_t own_row)
{
    Value value = pop(frame);
    pop(frame);
    uint32_t resume =
        exists(frame->waits, field, TABLE_FIELD) ? frame->waits->resumes[field.row] : 0;
    if (resume == 0 || resume == own_row)
        return;
    frame->resume = resume;
    const Summary *callee = summary_of(frame->waits, resume);
    for (const Value *each = callee->inputs; each < callee->inputs + callee->count; each++)
        if (each->input.table == TABLE_FIELD && each->input.row == field.row)
            add_wait(frame, value, each->factor);
}

static void execute(Frame *frame, Instruction instruction, uint32_t own_row)
{
    switch (instruction.kind) {
    case INSTRUCTION_NEUTRAL:
        break;
    case INSTRUCTION_NUMBER:
        push(frame, (Value){instruction.number});
        break;
    case INSTRUCTION_ARGUMENT:
        push(frame, (Value){1, {TABLE_PARAM, (uint32_t)instruction.number}});
        break;
    case INSTRUCTION_LOAD:
        push(frame, (Value){0});
        break;
    case INSTRUCTION_LOAD_FIELD:
        pop(frame);
        push(frame, (Value){instruction.token.table == TABLE_FIELD, instruction.token});
        break;
    case INSTRUCTION_STORE_FIELD:
        store_field(frame, instruction.token, own_row);
        break;
    case INSTRUCTION_POP:
        pop(frame);
        break;
    case INSTRUCTION_CALL:
    case INSTRUCTION_NEW:
        call(frame, instruction.token, instruction.kind == INSTRUCTION_NEW);
        break;
    case INSTRUCTION_OTHER:
        frame->height = 0;
        break;
    }
}

/* A method that calls itself finds its own summary empty. */
static const Summary *summary_of(Waits *waits, uint32_t row)
{
    Summary *summary = &waits->summaries[row];
    if (summary->is_read || waits->depth >= MAX_DEPTH)
        return summary;
    summary->is_read = true;
    waits->depth++;
    Frame frame = {waits, {true}};
    Span code = instructions_of(waits->streams, waits->tables, row);
    if (metadata_pool_charge(waits->tables->pool, code.left))
        while (code.left > 0)
            execute(&frame, instruction_read(&code), row);
    if (frame.resume != 0)
        frame.summary.msec += summary_of(waits, frame.resume)->msec;
    frame.summary.msec = MIN(frame.summary.msec, LONGEST_SUM_MS);
    waits->depth--;
    *summary = frame.summary;
    return summary;
}

int64_t waits_of_method(Waits *waits, uint32_t row)
{
    return waits->summaries == NULL ? 0 : (int64_t)(summary_of(waits, row)->msec * 1000);
}
