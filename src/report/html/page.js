// Puts the page together.

const MOST_NOTICES = 200;

/** @param {Run} run */
function showFacts(run) {
  const { started_at: startedAt = 0, machine } = run.started;
  if (startedAt > 0) {
    const when = new Date(startedAt / 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    byId("run").append(printable(`, ${when}${machine ? `, on ${machine}` : ""}`));
  }
  for (const [kind, label] of Object.entries(LEGEND)) {
    const swatch = make("i", "");
    swatch.style.background = `var(--${kind})`;
    byId("legend").append(make("li", "", swatch, label));
  }
  if (run.bound) {
    byId("bound").append("Outlined is the unit that bounds the run: no number of lanes gets it below the ",
      `${duration(wallTime(run.bound))} of `, make("b", "name", run.bound.name), ".");
  }
  const notices = run.notices.filter(({ code }) => code !== "build");
  byId("notices").append(...notices.slice(0, MOST_NOTICES).map(({ level, text }) =>
    make("li", "", level === "warning" ? make("span", "outcome skipped", "Warning: ") : "", text)));
  if (notices.length > MOST_NOTICES) byId("notices").append(make("li", "dim", "The rest are in events.jsonl."));
  byId("notices-section").hidden = notices.length === 0;
  byId("timeline-section").hidden = byId("timeline-link").hidden = run.machines.length === 0;
  byId("failures-section").hidden = byId("failures-link").hidden = !run.tests.some(hasFailed);
}

/** @param {() => void} changed */
function followTheme(changed) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (/** @type {boolean} */ isDark) => {
    document.documentElement.classList.toggle("dark", isDark);
    byId("theme").textContent = isDark ? "Light" : "Dark";
    changed();
  };
  system.addEventListener("change", () => apply(system.matches));
  byId("theme").addEventListener("click", () => apply(!document.documentElement.classList.contains("dark")));
  apply(system.matches);
}

function main() {
  const run = readRun(byId("data").textContent || "");
  byId("data").remove();
  byId("main").hidden = false;
  showFacts(run);
  fillFilters(run);

  const timeline = new Timeline(run, (test) => (hasFailed(test) ? openFailure(test) : openRow(test)));
  const reveal = (/** @type {Test} */ test) => timeline.reveal(test);
  const open = (/** @type {Test} */ test) => (hasFailed(test) ? openFailure(test) : test.lane > 0 && reveal(test));
  const showFailures = pager(byId("failures"), byId("more-failures"), 20,
    (/** @type {Test} */ test) => failureCard(run, test, reveal));
  const showTests = pager(byId("tests"), byId("more-tests"), 100, (/** @type {Test} */ test) => testRow(run, test, open));
  let found = run.tests;

  /** @param {Test} [first]  The failure to open, and to put on top. */
  function listFailures(first) {
    const failures = found.filter((test) => hasFailed(test) && test !== first);
    if (first) failures.unshift(first);
    byId("failures-title").textContent = counted(failures.length, "failure") + (found === run.tests ? "" : " found");
    showFailures(failures);
    const card = byId("failures").querySelector("details");
    if (card) card.open = true;
  }

  /** @param {Test} test */
  function openFailure(test) {
    listFailures(test);
    /** @type {HTMLElement} */ (byId("failures").querySelector("summary")).focus();
  }

  /** @param {Test} [first]  The test to put on top. */
  function listTests(first) {
    const tests = filtered(found).filter((test) => test !== first).sort(ORDERS[choiceIn("order")]);
    if (first) tests.unshift(first);
    byId("matches").textContent = `${tests.length.toLocaleString("en")} of ${counted(run.tests.length, "test")}`
      + (run.unaccounted > 0 ? `; no report names the other ${run.unaccounted.toLocaleString("en")}` : "");
    showTests(tests);
  }

  /** @param {Test} test */
  function openRow(test) {
    listTests(test);
    /** @type {HTMLElement} */ (byId("tests").querySelector("button")).focus();
  }

  function applySearch() {
    found = searched(run.tests, choiceIn("search"));
    timeline.matches = found === run.tests ? undefined : new Set(found);
    listFailures();
    listTests();
  }

  byId("search").addEventListener("input", () => {
    applySearch();
    timeline.draw();
  });
  for (const id of ["outcome", "suite", "lane", "order"]) byId(id).addEventListener("change", () => listTests());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
  applySearch();
  followTheme(() => timeline.draw());
}

main();
