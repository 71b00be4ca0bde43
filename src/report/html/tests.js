// The list of all tests, with its search and filters.

/** @type {Record<string, (a: Test, b: Test) => number>} */
const ORDERS = {
  duration: (a, b) => urgency(b) - urgency(a) || b.usec - a.usec,
  start: (a, b) => a.start - b.start,
  name: (a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)),
};

/** @param {Test} test */
function urgency(test) {
  return hasFailed(test) ? 2 : Number(test.kind === "not_run");
}

/**
 * Those that hold every word of the search, whatever its case.
 * @param {Test[]} tests
 * @param {string} search
 */
function searched(tests, search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return words.length === 0 ? tests : tests.filter(({ name, unit, detail }) => {
    const more = detail ? [detail.message, detail.stack, detail.output, detail.error_output].join("\n") : "";
    const text = `${name}\n${unit.suite}\n${unit.name}\n${more}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** @param {Test[]} tests */
function filtered(tests) {
  const [outcome, suite, lane] = ["outcome", "suite", "lane"].map(choiceIn);
  return tests.filter((test) =>
    (!outcome || test.kind === outcome || (outcome === "failed" && hasFailed(test))) &&
    (!suite || test.unit.suite === suite) && (!lane || test.lane === Number(lane)));
}

/** @param {Run} run */
function fillFilters(run) {
  const suites = new Set([...run.units.values()].map((unit) => unit.suite));
  for (const suite of [...suites].sort()) byId("suite").append(new Option(printable(suite), suite));
  for (const { number } of run.machines.flatMap((machine) => machine.lanes)) {
    if (number > 0) byId("lane").append(new Option(printable(laneName(run, number)), String(number)));
  }
}

/**
 * @param {Run} run
 * @param {Test} test
 * @param {(test: Test) => void} open
 */
function testRow(run, test, open) {
  const detail = test.detail && !hasFailed(test) ? test.detail : {};
  const machine = machineOf(run, test.lane);
  const lane = make("td", "", test.lane > 0 && machine ? String(test.lane - machine.first + 1) : "");
  lane.title = laneName(run, test.lane);
  return make("tr", "",
    make("td", "", outcomeLabel(test)),
    make("td", "", makeButton("link name", test.name, () => open(test)),
      ...(detail.message ? [make("div", "dim name", detail.message)] : []),
      ...(detail.attachments || []).map((/** @type {string} */ path) => attachment(run, path))),
    make("td", "name", test.unit.suite),
    lane,
    make("td", "", test.lane > 0 ? duration(test.start) : ""),
    make("td", "", test.kind === "unaffected" ? "" : duration(test.usec)));
}
