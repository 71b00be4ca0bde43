// From the page's data, whose format report/html.c gives, to lanes with what they did.

/**
 * @typedef {Record<string, any>} RunEvent  As in events.jsonl.
 * @typedef {{suite: string, name: string, start: number, end: number, sum: number}} Unit
 * @typedef {{kind: string, name: string, start: number, end: number}} Stretch
 * @typedef {Stretch & {usec: number, lane: number, host: number, unit: Unit, track: number,
 *   detail?: RunEvent}} Test  Its `kind` is its outcome.
 * @typedef {{start: number, end: number, units: number, threads: number, hostUsec: number}} Batch
 * @typedef {{number: number, label: string, tests: Test[], batches: Batch[], spans: Stretch[],
 *   steps: Stretch[], ground: Stretch[], tracks: number}} Lane  `ground` is what lies under its
 *   tests, the lowest first.
 * @typedef {{name: string, first: number, lanes: Lane[], usage: RunEvent[],
 *   queue: number[][]}} Machine  `queue` holds times, each with the units that waited until then.
 * @typedef {{tests: Test[], units: Map<string, Unit>, lanes: Map<number, Lane>,
 *   machines: Machine[], images: Map<string, string>, notices: RunEvent[], started: RunEvent,
 *   selectedAt: number, end: number, rounds: number, unaccounted: number, bound?: Unit}} Run
 */

const OUTCOMES = ["passed", "failed", "skipped", "not_run", "unaffected"];
const MOST_TRACKS = 8;

/**
 * @template Key, Value
 * @param {Map<Key, Value>} map
 * @param {Key} key
 * @param {() => Value} create
 */
function ensure(map, key, create) {
  if (!map.has(key)) map.set(key, create());
  return /** @type {Value} */ (map.get(key));
}

/**
 * @param {Run} run
 * @param {number} number
 */
function laneOf(run, number) {
  return ensure(run.lanes, number, () => (
    { number, label: "", tests: [], batches: [], spans: [], steps: [], ground: [], tracks: 1 }));
}

/**
 * @param {Run} run
 * @param {string} suite
 * @param {string} name
 */
function unitOf(run, suite, name) {
  return ensure(run.units, `${suite}\n${name}`, () => ({ suite, name, start: Infinity, end: 0, sum: 0 }));
}

/**
 * @param {Run} run
 * @param {any[]} row
 * @param {Unit} unit
 * @param {RunEvent} [detail]
 */
function addTest(run, row, unit, detail) {
  const [lane, end, usec, outcome, host, , name] = row;
  const start = Math.max(end - usec, 0);
  const test = { kind: OUTCOMES[outcome], name, start, end, usec, lane, host, unit, track: 0, detail };
  run.tests.push(test);
  if (lane > 0 && test.kind !== "not_run") laneOf(run, lane).tests.push(test);
}

/**
 * @param {Run} run
 * @param {RunEvent} event
 * @param {Map<string, number[]>} held  When each failure came that was judged only later.
 */
function addResult(run, event, held) {
  const times = ensure(held, `${event.lane}\n${event.suite}\n${event.name}`, () => []);
  if (event.event === "failure_held") {
    times.push(event.usec);
    return;
  }
  const end = (event.was_held && times.shift()) || event.usec;
  const outcome = OUTCOMES.indexOf(event.outcome);
  addTest(run, [event.lane, end, event.duration_usec, outcome, event.host || 0, 0, event.name],
    unitOf(run, event.suite, event.unit || ""), event);
}

/**
 * @param {Run} run
 * @param {RunEvent} event
 */
function addEvent(run, event) {
  const { usec, lane } = event;
  const addMachine = (/** @type {string} */ name, /** @type {number} */ first) =>
    run.machines.push({ name, first, lanes: [], usage: [], queue: [] });
  if (event.event === "run_started") {
    run.started = event;
    if (!event.merges) addMachine("", 1);
  } else if (event.event === "source_merged" && event.lanes > 0) {
    const name = event.name.replace(/^((?:shard|worker) .*?) \(.*\)$/s, "$1");
    addMachine([event.machine, name].filter(Boolean).join(": "), event.first_lane);
  } else if (event.event === "tests_selected") {
    run.selectedAt = run.selectedAt || usec;
  } else if (event.event === "batch_started") {
    const units = (event.units || []).length;
    laneOf(run, lane).batches.push({ start: usec, end: Infinity, units, threads: event.threads, hostUsec: 0 });
  } else if (event.event === "batch_finished") {
    const [batch = {}] = laneOf(run, lane).batches.slice(-1);
    Object.assign(batch, { end: usec, hostUsec: event.host_start_usec });
  } else if (event.event === "span") {
    const isStep = event.kind === "step";
    const name = isStep ? `${event.name}, in ${event.owner}` : event.name;
    laneOf(run, lane)[isStep ? "steps" : "spans"].push(
      { kind: isStep ? "step" : "service", name, start: event.began_usec, end: event.began_usec + event.duration_usec });
  } else if (event.event === "usage_sampled") {
    const machine = machineOf(run, lane);
    if (machine) machine.usage.push(event);
  } else if (event.event === "notice") {
    run.notices.push(event);
  } else if (event.event === "round_started") {
    run.rounds++;
  } else if (event.event === "run_finished") {
    run.unaccounted = event.unaccounted || 0;
  }
}

/**
 * @param {Run} run
 * @param {number} lane
 * @returns {Machine | undefined}
 */
function machineOf(run, lane) {
  return run.machines.filter((machine) => machine.first <= Math.max(lane, 1)).pop();
}

/**
 * Hosts report in bursts, so tests that ran one after another seem to end together. Those are moved
 * back; those of a batch with threads get tracks of their own.
 * @param {Lane} lane
 */
function placeTests(lane) {
  lane.tests.sort((a, b) => a.end - b.end);
  let next = lane.tests.length - 1;
  for (const batch of [...lane.batches].reverse()) {
    let limit = Infinity;
    for (; next >= 0 && lane.tests[next].end >= batch.start; next--) {
      const test = lane.tests[next];
      if (batch.threads !== 1) continue;
      test.end = Math.min(test.end, limit);
      limit = test.start = Math.max(test.end - test.usec, batch.start);
    }
  }
  lane.tests.sort((a, b) => a.start - b.start);
  const freeAt = [0];
  for (const test of lane.tests) {
    const free = freeAt.findIndex((time) => time <= test.start + test.usec / 20);
    test.track = free >= 0 ? free : freeAt.length % MOST_TRACKS;
    freeAt[test.track] = Math.max(test.end, freeAt[test.track] || 0);
    test.unit.start = Math.min(test.unit.start, test.start);
    test.unit.end = Math.max(test.unit.end, test.end);
    test.unit.sum += test.usec;
  }
  lane.tracks = freeAt.length;
}

/**
 * @param {Lane} lane
 * @param {number} index  Of one of its tests.
 */
function changesHost(lane, index) {
  return lane.tests[index].host > (index > 0 ? lane.tests[index - 1].host : 0);
}

/**
 * After a crash, a batch goes on in a new host.
 * @param {Lane} lane
 */
function addRestarts(lane) {
  for (let index = 1; index < lane.tests.length; index++) {
    const [start, end] = [lane.tests[index - 1].end, lane.tests[index].start];
    if (changesHost(lane, index) && start < end && lane.batches.some((batch) => batch.start <= start && end <= batch.end)) {
      lane.ground.push({ kind: "host", name: "", start, end });
    }
  }
}

/**
 * A lane with no batch waits while its machine has units in the queue, and is idle after that.
 * @param {Lane} lane
 * @param {number} opens  When the queue was filled.
 * @param {number} empties
 * @param {number} end
 */
function layGround(lane, opens, empties, end) {
  const add = (/** @type {string} */ kind, /** @type {number} */ from, /** @type {number} */ to) =>
    to > from && lane.ground.push({ kind, name: "", start: from, end: to });
  let time = opens;
  let next = 0;
  add("build", 0, lane.number > 0 ? opens : 0);
  for (const batch of lane.batches) {
    batch.end = Math.min(batch.end, end);
    while (next < lane.tests.length && lane.tests[next].start < batch.start) next++;
    const testsAt = Math.min(next < lane.tests.length ? lane.tests[next].start : Infinity, batch.end);
    const hasNewHost = batch.hostUsec > 0 || (testsAt < batch.end && changesHost(lane, next));
    const hostUntil = hasNewHost ? testsAt : batch.start;
    add("wait", time, batch.start);
    add("host", batch.start, hostUntil);
    add("overhead", hostUntil, batch.end);
    time = batch.end;
  }
  addRestarts(lane);
  add("wait", time, lane.batches.length > 0 ? empties : 0);
  add("idle", Math.max(time, empties), lane.batches.length > 0 ? end : 0);
  lane.ground = lane.ground.concat(lane.spans);
}

/**
 * @param {Run} run
 * @param {Machine} machine
 */
function layMachine(run, machine) {
  const batches = machine.lanes.flatMap((lane) => lane.batches).sort((a, b) => a.start - b.start);
  let waiting = batches.reduce((sum, batch) => sum + batch.units, 0);
  const first = batches.length > 0 ? batches[0].start : 0;
  const opens = run.started.merges ? first : Math.min(run.selectedAt, first);
  machine.queue = [[opens, 0]];
  for (const batch of batches) {
    machine.queue.push([batch.start, waiting]);
    waiting -= batch.units;
  }
  for (const lane of machine.lanes) {
    lane.label = lane.number === 0 ? "Prepare" : `Lane ${lane.number - machine.first + 1}`;
    placeTests(lane);
    layGround(lane, opens, machine.queue[batches.length][0], run.end);
  }
}

/**
 * Tests that overlap take less than their sum.
 * @param {Unit} unit
 */
function wallTime(unit) {
  return Math.max(Math.min(unit.sum, unit.end - unit.start), 0);
}

/** @param {Test} test */
function hasFailed(test) {
  return test.kind === "failed" || Boolean(test.detail && (test.detail.flaky || test.detail.quarantined));
}

/**
 * An XML report has no batches, and a lane only for its failures, which alone would mislead.
 * @param {Run} run
 */
function dropPartialLanes(run) {
  for (const lane of run.lanes.values()) {
    if (lane.batches.length > 0 || lane.number === 0) continue;
    lane.tests.forEach((test) => (test.lane = 0));
    run.lanes.delete(lane.number);
  }
}

/** @param {string} text */
function readRun(text) {
  /** @type {Run} */
  const run = { tests: [], units: new Map(), lanes: new Map(), machines: [], images: new Map(),
    notices: [], started: {}, selectedAt: 0, end: 1, rounds: 0, unaccounted: 0 };
  /** @type {Unit[]} */
  const numbered = [];
  const held = new Map();
  for (const row of JSON.parse(`[${text.trim().replace(/\n/g, ",")}]`)) {
    if (row[0] === "unit") numbered.push(unitOf(run, row[1], row[2]));
    else if (row[0] === "image") run.images.set(row[1], row[2]);
    else if (Array.isArray(row)) addTest(run, row, numbered[row[5]]);
    else if (row.outcome) addResult(run, row, held);
    else addEvent(run, row);
    run.end = Math.max(run.end, row.usec || (typeof row[0] === "number" ? row[1] : 0));
  }
  const isPartial = run.started.merges && run.tests.some((test) => test.kind === "passed" && test.lane === 0);
  if (isPartial) dropPartialLanes(run);
  for (const lane of [...run.lanes.values()].sort((a, b) => a.number - b.number)) {
    const machine = machineOf(run, lane.number);
    if (machine) machine.lanes.push(lane);
  }
  run.machines = run.machines.filter((machine) => machine.lanes.length > 0);
  run.machines.forEach((machine) => layMachine(run, machine));
  for (const unit of isPartial || run.rounds > 1 ? [] : run.units.values()) {
    if (wallTime(unit) > (run.bound ? wallTime(run.bound) : 0)) run.bound = unit;
  }
  return run;
}

/**
 * "lane 2", and in a merge its machine too.
 * @param {Run} run
 * @param {number} lane
 */
function laneName(run, lane) {
  const machine = machineOf(run, lane);
  if (lane === 0 || !machine) return "";
  return `lane ${lane - machine.first + 1}${machine.name ? ` of ${machine.name}` : ""}`;
}
