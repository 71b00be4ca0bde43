// The timeline as the pointer and the keyboard move through it.

class Timeline extends Drawing {
  /**
   * @param {Run} run
   * @param {(test: Test) => void} open
   */
  constructor(run, open) {
    super(run);
    this.open = open;
    this.listen();
  }

  /**
   * @param {number} middle
   * @param {number} length
   */
  view(middle, length) {
    const kept = Math.min(Math.max(length, 1000), this.run.end);
    this.from = Math.min(Math.max(middle - kept / 2, 0), this.run.end - kept);
    this.to = this.from + kept;
    this.draw();
  }

  /** @param {number} factor */
  zoom(factor) {
    const centre = this.chosen && this.shows(this.chosen) ? this.chosen : { start: this.from, end: this.to };
    this.view((centre.start + centre.end) / 2, (this.to - this.from) * factor);
  }

  /**
   * @param {Stretch} stretch
   * @param {number} lane
   */
  describe(stretch, lane) {
    const test = "usec" in stretch ? /** @type {Test} */ (stretch) : undefined;
    const what = test ? test.kind : LEGEND[stretch.kind];
    const time = duration(test ? test.usec : stretch.end - stretch.start);
    const where = [`${time} from ${duration(stretch.start)}`, laneName(this.run, lane)].filter(Boolean);
    return `${stretch.name}${stretch.name ? ": " : ""}${what}, ${where.join(", in ")}`;
  }

  /** @param {Test} test */
  choose(test) {
    this.chosen = test;
    byId("caption").textContent = printable(this.describe(test, test.lane));
    if (this.shows(test)) this.draw();
    else this.view((test.start + test.end) / 2, this.to - this.from);
  }

  /** @param {Test} test */
  reveal(test) {
    this.canvas.focus();
    this.canvas.scrollIntoView({ block: "nearest" });
    this.choose(test);
  }

  /**
   * The topmost thing under the pointer: its description, and its test if it is one.
   * @param {MouseEvent} event
   * @returns {{text: string, test?: Test}}
   */
  pointedAt(event) {
    const row = this.rows.find(({ top, height }) => event.offsetY >= top && event.offsetY < top + height + 2);
    const time = this.time(event.offsetX);
    const point = row && row.chart && row.chart.points.find(([end]) => end >= time);
    if (row && row.chart && point) return { text: `${row.label}: ${row.chart.format(point[1])} at ${duration(time)}` };
    if (!row || !row.lane) return { text: "" };
    const slack = this.time(GUTTER + 2) - this.from;
    const holds = (/** @type {Stretch} */ stretch) => stretch.start <= time && time <= Math.max(stretch.end, stretch.start + slack);
    const depth = event.offsetY - row.top;
    const track = Math.min(Math.floor((depth / row.height) * row.lane.tracks), row.lane.tracks - 1);
    const tests = row.lane.tests.filter((each) => each.track === track && holds(each));
    const test = tests.find(hasFailed) || tests.pop();
    const step = depth >= row.height - STEP_HEIGHT ? row.lane.steps.filter(holds).pop() : undefined;
    const found = step || test || row.lane.ground.filter(holds).pop();
    return { text: found ? this.describe(found, row.lane.number) : "", test };
  }

  /**
   * @param {number} along  Tests in the same lane.
   * @param {number} across  Lanes.
   */
  move(along, across) {
    const chosen = this.chosen;
    const isDrawn = (/** @type {Test} */ test) => test === chosen || !this.matches || this.matches.has(test);
    const lanes = this.rows.flatMap(({ lane }) => (lane ? [{ ...lane, tests: lane.tests.filter(isDrawn) }] : []))
      .filter(({ tests }) => tests.length > 0);
    if (!chosen) {
      if (lanes.length > 0) this.choose(lanes[0].tests[0]);
      return;
    }
    const lane = lanes[lanes.findIndex(({ number }) => number === chosen.lane) + across];
    if (!lane) return;
    const next = across === 0 ? lane.tests[lane.tests.indexOf(chosen) + along]
      : lane.tests.find((test) => test.end > chosen.start) || lane.tests[lane.tests.length - 1];
    if (next) this.choose(next);
  }

  listen() {
    const canvas = this.canvas;
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => this.move(-1, 0), ArrowRight: () => this.move(1, 0),
      ArrowUp: () => this.move(0, -1), ArrowDown: () => this.move(0, 1),
      "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2),
      0: () => this.view(0, this.run.end), Enter: () => this.chosen && this.open(this.chosen),
    };
    canvas.addEventListener("keydown", (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
    byId("zoom-in").addEventListener("click", keys["+"]);
    byId("zoom-out").addEventListener("click", keys["-"]);
    byId("zoom-all").addEventListener("click", keys[0]);
    canvas.addEventListener("dblclick", keys.Enter);
    canvas.addEventListener("pointerdown", (event) => {
      this.drag = [event.offsetX, event.offsetX];
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      byId("caption").textContent = printable(this.pointedAt(event).text);
      if (!this.drag) return;
      this.drag[1] = event.offsetX;
      this.draw();
    });
    canvas.addEventListener("pointercancel", () => (this.drag = undefined));
    canvas.addEventListener("pointerup", (event) => {
      const [began] = this.drag || [event.offsetX];
      const [from, to] = [this.time(began), this.time(event.offsetX)];
      this.drag = undefined;
      this.chosen = this.pointedAt(event).test;
      if (Math.abs(event.offsetX - began) > 4) this.view((from + to) / 2, Math.abs(to - from));
      else this.draw();
    });
    window.addEventListener("resize", () => this.draw());
  }
}
