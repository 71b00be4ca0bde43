// A failure, with all that is known about it.

const MOST_COMPANY = 8;

/** @type {Record<string, string>} */
const FAILURE_WORDS = {
  test: "Failed", crash: "Crashed", timeout: "Timed out", error: "Error", service: "Service failed",
};

/** @param {Test} test */
function outcomeLabel(test) {
  const detail = test.detail || {};
  const word = detail.quarantined ? "Quarantined"
    : detail.flaky ? "Flaky"
      : test.kind === "failed" ? FAILURE_WORDS[detail.failure]
        : { passed: "Passed", skipped: "Skipped", unaffected: "Unaffected" }[test.kind] || "Not run";
  return make("span", `outcome ${test.kind}`, word);
}

/**
 * @param {Run} run
 * @param {string} path  Relative to the results folder.
 */
function attachment(run, path) {
  const name = path.replace(/.*\//s, "");
  const link = make("a", "name", name);
  link.setAttribute("href", `./${path.split("/").map(encodeURIComponent).join("/")}`);
  const url = run.images.get(path);
  const image = url ? [Object.assign(new Image(), { src: url, alt: name })] : [];
  return make("div", "", ...image, link);
}

/** @param {string} text */
function commandLine(text) {
  const shown = make("pre", "", text);
  const copy = makeButton("", "Copy", () => {
    /** @type {Selection} */ (getSelection()).selectAllChildren(shown);
    // The clipboard's own interface is closed to a page that comes over plain http.
    document.execCommand("copy");
  });
  return make("div", "command", shown, copy);
}

/**
 * @param {string} title
 * @param {Test[]} tests  The nearest first.
 * @param {(test: Test) => string} remark
 * @param {(test: Test) => void} reveal
 */
function company(title, tests, remark, reveal) {
  const items = tests.slice(0, MOST_COMPANY).map((test) =>
    make("li", "", makeButton("link name", test.name, () => reveal(test)), make("span", "dim", remark(test))));
  if (tests.length > MOST_COMPANY) items.push(make("li", "dim", `and ${tests.length - MOST_COMPANY} more`));
  return make("div", "", make("h3", "", title), tests.length > 0 ? make("ul", "", ...items) : make("p", "dim", "Nothing"));
}

/**
 * @param {Run} run
 * @param {Test} test
 * @param {(test: Test) => void} reveal
 */
function surroundings(run, test, reveal) {
  const own = laneOf(run, test.lane).tests;
  const machine = machineOf(run, test.lane);
  if (!machine || !own.includes(test)) return [];
  const overlaps = (/** @type {Test} */ other) => other !== test && other.start < test.end && other.end > test.start;
  const before = own.slice(0, own.indexOf(test)).filter((other) => !overlaps(other)).reverse();
  const beside = machine.lanes.flatMap((lane) => lane.tests.filter(overlaps))
    .sort((a, b) => Math.abs(a.end - test.end) - Math.abs(b.end - test.end));
  return [
    make("div", "company",
      company("Before it in its lane, the latest first", before,
        (other) => (other.host === test.host ? "" : " in an earlier host"), reveal),
      company("Beside it", beside, (other) => ` in lane ${other.lane - machine.first + 1}`, reveal)),
    make("h3", "", ""),
    makeButton("", "Show in the timeline", () => reveal(test)),
  ];
}

/**
 * @param {Run} run
 * @param {Test} test
 * @param {(test: Test) => void} reveal
 */
function failureBody(run, test, reveal) {
  const detail = test.detail || {};
  const block = (/** @type {string} */ text) => Object.assign(make("pre", "", text.trimEnd()), { tabIndex: 0 });
  const files = (/** @type {string[]} */ paths) => make("div", "", ...paths.map((path) => attachment(run, path)));
  /** @type {[string, any, (value: any) => HTMLElement][]} */
  const parts = [
    ["Stack", detail.stack, block],
    ["Output", detail.output, block],
    ["Error output", detail.error_output, block],
    ["Attachments", detail.attachments, files],
    ["Find the cause", detail.why, commandLine],
    ["Rerun", detail.rerun, commandLine],
  ];
  return make("div", "", block(detail.message || "Failed with no message"),
    ...parts.flatMap(([title, value, render]) => (value ? [make("h3", "", title), render(value)] : [])),
    ...surroundings(run, test, reveal));
}

/**
 * Its body is made when it is first opened.
 * @param {Run} run
 * @param {Test} test
 * @param {(test: Test) => void} reveal  Shows a test in the timeline.
 */
function failureCard(run, test, reveal) {
  const facts = [test.unit.suite, laneName(run, test.lane), duration(test.usec),
    test.detail && test.detail.fails_alone && "fails alone too"];
  const card = make("details", "", make("summary", "", outcomeLabel(test), make("b", "name", test.name),
    make("span", "dim", facts.filter(Boolean).join(", "))));
  card.addEventListener("toggle", () => card.append(failureBody(run, test, reveal)), { once: true });
  return /** @type {HTMLDetailsElement} */ (card);
}
