// Draws the timeline: one canvas, since a run may have more tests than a page can have elements.

/** @type {Record<string, string>} */
const LEGEND = {
  build: "build and discovery", wait: "queue wait", host: "host start", service: "service start",
  passed: "test", failed: "failure", step: "step", overhead: "fixtures and overhead", idle: "idle",
};
const GUTTER = 104;
const AXIS = 20;
const STEP_HEIGHT = 4;

/**
 * @typedef {{top: number, height: number, label: string, lane?: Lane, chart?: Chart}} Row
 * @typedef {{colour: string, points: number[][], most: number,
 *   format: (value: number) => string}} Chart  A point's value holds from the point before it.
 */

/** @param {Machine} machine */
function chartsOf(machine) {
  const sampled = (/** @type {string} */ key) => machine.usage.map((event) => [event.usec, event[key]]);
  /** @type {[string, string, number[][], (value: number) => string][]} */
  const kinds = [
    ["Queue", "queue", machine.queue, (units) => counted(units, "unit")],
    ["CPU", "cpu", sampled("cpu_percent"), (percent) => `${(percent / 100).toFixed(1)} cores`],
    ["Memory", "memory", sampled("resident_bytes"), (bytes) => `${Math.round(bytes / 2 ** 20)} MiB`],
  ];
  return kinds.filter(([, , points]) => points.length > 1).map(([label, colour, points, format]) => {
    const most = points.reduce((highest, point) => Math.max(highest, point[1]), 1);
    return { label, chart: { colour, points, most, format } };
  });
}

/** @param {Run} run */
function rowsOf(run) {
  /** @type {Row[]} */
  const rows = [];
  let top = AXIS;
  const add = (/** @type {Omit<Row, "top">} */ row) => {
    rows.push({ ...row, top });
    top += row.height + 2;
  };
  // A canvas can be only so high.
  const height = Math.max(Math.min(20, Math.floor(6000 / run.lanes.size)), 2);
  for (const machine of run.machines) {
    if (machine.name) add({ label: machine.name, height: Math.min(height + 4, 24) });
    for (const lane of machine.lanes) add({ label: lane.label, lane, height: Math.max(height, (lane.tracks * height) / 4) });
    for (const chart of run.machines.length <= 64 ? chartsOf(machine) : []) add({ ...chart, height: 32 });
  }
  return rows;
}

class Drawing {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.rows = rowsOf(run);
    this.from = 0;
    this.to = run.end;
    /** @type {Test | undefined} */
    this.chosen = undefined;
    /** @type {Set<Test> | undefined} Those that the search leaves. */
    this.matches = undefined;
    /** @type {number[] | undefined} Where a drag began, and where it is. */
    this.drag = undefined;
    /** @type {Record<string, string>} */
    this.colours = {};
    this.width = 0;
  }

  /** @param {number} time */
  x(time) {
    return GUTTER + ((time - this.from) / (this.to - this.from)) * (this.width - GUTTER);
  }

  /** @param {number} x */
  time(x) {
    return this.from + ((x - GUTTER) / (this.width - GUTTER)) * (this.to - this.from);
  }

  /**
   * Left and width, cut to the view; at least a pixel.
   * @param {{start: number, end: number}} stretch
   */
  extent(stretch) {
    const left = Math.max(this.x(stretch.start), GUTTER);
    return [left, Math.max(Math.min(this.x(stretch.end), this.width) - left, 1)];
  }

  /** @param {{start: number, end: number}} stretch */
  shows(stretch) {
    return stretch.end >= this.from && stretch.start <= this.to;
  }

  /** @param {string} name */
  use(name) {
    const style = this.colours[name] || getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
    this.pen.fillStyle = this.pen.strokeStyle = this.colours[name] = style;
  }

  /**
   * @param {string} colour
   * @param {{start: number, end: number}} stretch
   * @param {number} top
   * @param {number} height
   */
  fill(colour, stretch, top, height) {
    if (!this.shows(stretch)) return;
    const [left, width] = this.extent(stretch);
    this.use(colour);
    this.pen.fillRect(left, top, width > 4 && OUTCOMES.includes(colour) ? width - 1 : width, height);
  }

  /**
   * @param {string} text
   * @param {string} colour
   * @param {number} x
   * @param {number} y
   */
  write(text, colour, x, y) {
    this.use(colour);
    this.pen.fillText(printable(text), x, y);
  }

  drawAxis() {
    const rough = ((this.to - this.from) * 110) / (this.width - GUTTER);
    const scale = rough > 30e6 ? 60e6 : 1;
    const power = scale * 10 ** Math.floor(Math.log10(Math.max(rough / scale, 1)));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) || 10);
    const digits = Math.max(6 - Math.floor(Math.log10(step)), 0);
    for (let time = Math.ceil(this.from / step) * step; time <= this.to; time += step) {
      this.fill("line", { start: time, end: time }, 4, this.canvas.clientHeight);
      const label = step >= 10e6 && time >= 60e6 ? duration(time) : `${(time / 1e6).toFixed(digits)} s`;
      this.write(label, "dim", this.x(time) + 4, AXIS / 2);
    }
  }

  /**
   * @param {Row} row
   * @param {Lane} lane
   */
  drawLane(row, lane) {
    for (const stretch of lane.ground) this.fill(stretch.kind, stretch, row.top, row.height);
    const height = row.height / lane.tracks;
    // One test to a pixel is enough, but no failure may be hidden by it.
    const drawnTo = new Array(lane.tracks).fill(-Infinity);
    const pixel = this.time(GUTTER + 1) - this.from;
    const failures = [];
    for (const test of lane.tests) {
      if (this.matches && !this.matches.has(test)) continue;
      if (hasFailed(test)) failures.push(test);
      if (test.end < drawnTo[test.track]) continue;
      drawnTo[test.track] = test.end + pixel / 2;
      this.fill(test.kind, test, row.top + test.track * height, height);
    }
    for (const test of failures) {
      const wide = { start: test.start, end: Math.max(test.end, test.start + 3 * pixel) };
      this.fill("failed", wide, row.top + test.track * height, height);
    }
    for (const step of lane.steps) {
      const apart = { start: step.start, end: Math.max(step.end - pixel, step.start) };
      this.fill("step", apart, row.top + row.height - STEP_HEIGHT, STEP_HEIGHT);
    }
    const bound = lane.tests.filter((test) => test.unit === this.run.bound);
    if (bound.length > 0) {
      const end = bound.reduce((latest, test) => Math.max(latest, test.end), 0);
      this.outline("text", { start: bound[0].start, end }, row.top, row.height);
    }
    if (this.chosen && this.chosen.lane === lane.number) {
      this.outline("accent", this.chosen, row.top + this.chosen.track * height, height);
    }
  }

  /**
   * @param {string} colour
   * @param {{start: number, end: number}} stretch
   * @param {number} top
   * @param {number} height
   */
  outline(colour, stretch, top, height) {
    if (!this.shows(stretch)) return;
    const [left, width] = this.extent(stretch);
    this.use(colour);
    this.pen.lineWidth = 2;
    this.pen.strokeRect(left, top, width, height);
  }

  /**
   * @param {Row} row
   * @param {Chart} chart
   */
  drawChart(row, chart) {
    this.fill("line", { start: this.from, end: this.to }, row.top + row.height - 1, 1);
    chart.points.slice(1).forEach(([end, value], before) => {
      const height = ((row.height - 4) * value) / chart.most;
      const start = this.time(Math.floor(this.x(chart.points[before][0])));
      this.fill(chart.colour, { start, end }, row.top + row.height - height, height);
    });
    this.write(`to ${chart.format(chart.most)}`, "dim", 0, row.top + 24);
  }

  draw() {
    const [last] = this.rows.slice(-1);
    if (!last) return;
    const height = last.top + last.height + 2;
    const scale = height > 4000 ? 1 : window.devicePixelRatio;
    this.canvas.style.height = `${height}px`;
    this.width = this.canvas.clientWidth;
    this.canvas.width = this.width * scale;
    this.canvas.height = height * scale;
    this.pen.scale(scale, scale);
    this.pen.font = "12px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.colours = {};
    this.drawAxis();
    for (const row of this.rows) {
      if (row.lane) this.drawLane(row, row.lane);
      if (row.chart) this.drawChart(row, row.chart);
      if (row.height >= 12) this.write(row.label, "text", 0, row.top + (row.chart ? 10 : row.height / 2));
    }
    if (this.drag) {
      this.pen.globalAlpha = 0.2;
      this.use("accent");
      this.pen.fillRect(this.drag[0], 0, this.drag[1] - this.drag[0], height);
    }
  }
}
