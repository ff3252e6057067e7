// The response curve, drawn again so that a mouse, a finger or the arrow keys can read it.
if (study.curves && byId("figures/response_curves")) {
  const { curves, along, effect, unit, reference, confidence, marked } = study.curves;
  const MARGIN = { left: 52, right: 12, top: 24, bottom: 40 };
  const [DAYS_HEIGHT, GAP] = [46, 26];
  const plot = element("svg", { id: "curve", tabindex: 0, role: "slider", "aria-label": `${effect}, by ${along}` });
  const reading = element("p", { id: "curve-reading" });
  const choice = element("select", { "aria-label": "Curve" }, ...curves.map(([name]) => new Option(name)));
  const explained = (name, words) => element("span", { class: "key" }, element("span", { class: `swatch ${name}` }), words);
  const key = element(
    "p",
    { class: "note" },
    explained("pointwise", ` ${confidence} interval at each point`),
    explained("simultaneous", " Band for the whole curve"),
    " Point at the curve, or use the arrow keys, to read it. ",
    document.querySelector(".banner")?.textContent ?? "",
  );
  const holder = element("div", { class: "curve" }, ...(curves.length > 1 ? [choice] : []), reading, plot, key);
  const picture = byId("figures/response_curves").querySelector(".enlarge");
  picture.before(holder);
  picture.classList.add("in-print");
  let [curve, spans, chosen, toX, toY, cursor] = [];

  // A bin is flat between its breaks, and an open one reaches as far as its days.
  function spanOf({ x }) {
    if (!curve.is_stepped) return { from: x, to: x, words: `At ${written(x, { maximumSignificantDigits: 4 })}` };
    const [from, to] = [curve.breaks.findLast((edge) => edge <= x), curve.breaks.find((edge) => edge > x)];
    const edges = curve.days?.edges ?? [];
    if (from === undefined) return { from: Math.min(2 * x - to, ...edges), to, words: `Under ${written(to)}` };
    if (to === undefined) return { from, to: Math.max(2 * x - from, ...edges), words: `Over ${written(from)}` };
    return { from, to, words: `From ${written(from)} to ${written(to)}` };
  }

  // The curve is broken where no day lies.
  function stretches() {
    const { edges, days } = curve.days ?? { edges: [], days: [] };
    const found = [];
    curve.points.forEach((point, i) => {
      const [last, { from, to }] = [spans[i - 1]?.to, spans[i]];
      const isApart = curve.is_stepped ? last !== from : days[edges.findLastIndex((e) => e <= (last + from) / 2)] === 0;
      if (!i || isApart) found.push([]);
      found.at(-1).push([from, point], [to, point]);
    });
    return found;
  }

  function draw() {
    const width = plot.getBoundingClientRect().width;
    if (!width) return;
    const [right, floor] = [width - MARGIN.right, MARGIN.top + clamp(0.42 * width, 170, 280)];
    const base = floor + (curve.days ? DAYS_HEIGHT + GAP : 0);
    const xs = [spans[0].from, spans.at(-1).to, ...(curve.days?.edges ?? [])];
    const ys = [0, ...curve.points.flatMap((point) => [point.estimate, ...point.band]).filter(Number.isFinite)];
    const [west, east, low] = [Math.min(...xs), Math.max(...xs), Math.min(...ys)];
    const high = Math.max(...ys) > low ? Math.max(...ys) : low + 1;
    toX = (x) => MARGIN.left + ((x - west) / (east - west)) * (right - MARGIN.left);
    toY = (y) => floor - ((y - low) / (high - low)) * (floor - MARGIN.top - 6);

    const line = (stretch, value) => stretch.map(([x, point]) => `${toX(x)} ${toY(value(point))}`).join("L");
    const band = (stretch, name) =>
      `M${line(stretch, (point) => point[name][0])}L${line(stretch.toReversed(), (point) => point[name][1])}z`;
    const path = (name, outline) => element("path", { class: name, d: stretches().map(outline).join("") });
    const text = (x, y, anchor, words) => element("text", { x, y, "text-anchor": anchor }, words);
    const rule = (y, name) => element("line", { class: name, x1: MARGIN.left, x2: right, y1: y, y2: y });
    const dot = (x, name) => {
      const point = curve.points.find((one) => one.x === x);
      return point ? element("circle", { class: name, cx: toX(x), cy: toY(point.estimate), r: 3.5 }) : [];
    };
    const { edges = [], days = [] } = curve.days ?? {};
    const bars = days.map((count, i) => {
      const [x, height] = [toX(edges[i]), (DAYS_HEIGHT * count) / Math.max(...days)];
      return element("rect", { x, y: base - height, width: 0.92 * (toX(edges[i + 1]) - x), height });
    });
    const most = written(Math.max(...days), { maximumSignificantDigits: 2 });
    const isBounded = curve.points.every((point) => point.band.every(Number.isFinite));
    cursor = element("g", { class: "cursor" }, element("line", { y1: MARGIN.top, y2: base }), element("circle", { r: 5 }));
    plot.style.height = `${base + MARGIN.bottom}px`;
    const parts = [
      text(0, 12, "start", effect),
      isBounded ? [path("simultaneous", (s) => band(s, "band")), path("pointwise", (s) => band(s, "interval"))] : [],
      ticks(low, high).map((tick) => [rule(toY(tick.value), "grid"), text(MARGIN.left - 6, toY(tick.value) + 4, "end", tick.text)]),
      rule(toY(0), "axis"),
      path("estimate", (stretch) => `M${line(stretch, (point) => point.estimate)}`),
      dot(curve.reference, "reference"),
      dot(marked, "marked"),
      bars,
      curve.days ? text(0, floor + GAP - 6, "start", `${curve.per_day ? "Days a year" : `Share of ${curve.time}s`}, up to ${most}`) : [],
      rule(base, "axis"),
      ticks(west, east, width < 500 ? 6 : 10).map((tick) => text(toX(tick.value), base + 16, "middle", tick.text)),
      text(width / 2, base + 34, "middle", along),
      cursor,
    ];
    plot.replaceChildren(...parts.flat(2));
    read(chosen);
  }

  function read(position) {
    chosen = clamp(position, 0, spans.length - 1);
    const [{ estimate, interval, band }, { from, to, words }] = [curve.points[chosen], spans[chosen]];
    const symbol = unit === "%" ? unit : "";
    const range = (ends) => (ends.every(Number.isFinite) ? ends.map((end) => signed(end, "", symbol)).join(" to ") : "no bounds");
    const doubt = interval[0] > 0 || interval[1] < 0 ? "" : ", which includes zero";
    const isReference = interval[0] === 0 && interval[1] === 0;
    const ranges = isReference
      ? "The curve is zero here by construction."
      : `${confidence} interval ${range(interval)}${doubt}; band for the whole curve ${range(band)}.`;
    const value = element("b", {}, `${words}\u00a0${curve.unit}: ${signed(estimate)}${unit}`);
    reading.replaceChildren(value, ` ${reference}. `, element("span", {}, ranges));
    cursor.setAttribute("transform", `translate(${toX((from + to) / 2)})`);
    cursor.lastChild.setAttribute("cy", toY(estimate));
    const state = { valuemin: 0, valuemax: spans.length - 1, valuenow: chosen, valuetext: reading.textContent };
    for (const [name, setting] of Object.entries(state)) plot.setAttribute(`aria-${name}`, setting);
  }

  function nearest(distance) {
    const distances = spans.map(distance);
    return distances.indexOf(Math.min(...distances));
  }

  function choose() {
    curve = curves[Math.max(choice.selectedIndex, 0)][1];
    spans = curve.points.map(spanOf);
    chosen = marked === null ? spans.length - 1 : nearest(({ from }) => Math.abs(from - marked));
    draw();
  }

  for (const type of ["pointerdown", "pointermove"]) {
    plot.addEventListener(type, (event) => {
      const x = event.clientX - plot.getBoundingClientRect().left;
      read(nearest(({ from, to }) => Math.max(toX(from) - x, x - toX(to))));
    });
  }
  plot.addEventListener("keydown", (event) => {
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -Infinity, End: Infinity };
    if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(steps, event.key)) return;
    event.preventDefault();
    read(chosen + steps[event.key]);
  });
  choice.addEventListener("change", choose);
  choose();
  whenResized(holder, draw);
}
