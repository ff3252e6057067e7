// Which part of the map is in view: zoom and pan by button, wheel, mouse and fingers.
// The address has a view as its zoom and the two coordinates of its centre.
const viewport = (() => {
  const MAX_ZOOM = 40;
  const DRAG_PIXELS = 6;
  const WHEEL_PAUSE_MS = 120;
  const map = byId("map");
  const { width, height } = map.viewBox.baseVal;
  const pointers = new Map();
  let view = { zoom: 1, x: width / 2, y: height / 2 };
  let [travelled, wheeling] = [0, 0];

  const unitsAPixel = () => 1 / map.getScreenCTM().a;
  const onMap = (at) => new DOMPoint(at.x, at.y).matrixTransform(map.getScreenCTM().inverse());
  const inAddress = ({ zoom, x, y }) => (zoom > 1 ? `${+zoom.toFixed(3)}_${Math.round(x)}_${Math.round(y)}` : null);
  const settle = (to = view) => address.change({ view: inAddress(to) }, "view");

  function within({ zoom, x, y }) {
    zoom = clamp(zoom, 1, MAX_ZOOM);
    const [across, down] = [width / zoom / 2, height / zoom / 2];
    return { zoom, x: clamp(x, across, width - across), y: clamp(y, down, height - down) };
  }

  function show(to = view) {
    const { zoom, x, y } = (view = within(to));
    const [across, down] = [width / zoom, height / zoom];
    map.setAttribute("viewBox", `${x - across / 2} ${y - down / 2} ${across} ${down}`);
    map.classList.toggle("zoomed", zoom > 1);
    byId("missing").setAttribute("patternTransform", `rotate(45) scale(${unitsAPixel()})`);
    map.dispatchEvent(new Event("moved"));
  }

  // `fixed` stays where it is on the screen.
  function zoomed(factor, fixed = view) {
    const zoom = clamp(view.zoom * factor, 1, MAX_ZOOM);
    const moved = (axis) => fixed[axis] + ((view[axis] - fixed[axis]) * view.zoom) / zoom;
    return within({ zoom, x: moved("x"), y: moved("y") });
  }

  // Give the box around a region's largest part, since its islands may lie across the map.
  const mainlands = [];
  function mainland(region) {
    if (!mainlands[region]) {
      const moves = shapes[region].getAttribute("d").split("z")[0].match(/-?\d+/g).map(Number);
      const along = (axis, at = 0) => moves.filter((_, i) => i % 2 === axis).map((move) => (at += move));
      const [xs, ys] = [along(0), along(1)].map((values) => values.sort((a, b) => a - b));
      const [across, down] = [xs.at(-1) - xs[0], ys.at(-1) - ys[0]];
      mainlands[region] = { x: xs[0] + across / 2, y: ys[0] + down / 2, across, down };
    }
    return mainlands[region];
  }

  // Give the address of a view that shows a region. With `closely`, its neighbours can be made out.
  function around(region, closely, from = view) {
    if (!shapes[region]) return closely ? null : inAddress(from);
    const { x, y, across, down } = mainland(region);
    const zoom = closely ? Math.min(width / across, height / down) / 16 : from.zoom;
    const isNear = Math.abs(x - from.x) < (0.4 * width) / zoom && Math.abs(y - from.y) < (0.4 * height) / zoom;
    return inAddress(isNear && !closely ? from : within({ zoom, x, y }));
  }

  function grip() {
    const [first, second = first] = pointers.values();
    const spread = Math.hypot(first.x - second.x, first.y - second.y);
    return { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2, spread };
  }

  map.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    if (event.isPrimary) pointers.clear();
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  });
  addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const from = grip();
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    const to = grip();
    travelled += Math.hypot(to.x - from.x, to.y - from.y);
    if (travelled < DRAG_PIXELS) return;
    const held = onMap(from);
    view.x -= (to.x - from.x) * unitsAPixel();
    view.y -= (to.y - from.y) * unitsAPixel();
    show(zoomed(from.spread && to.spread ? to.spread / from.spread : 1, held));
  });
  for (const end of ["pointerup", "pointercancel"]) {
    addEventListener(end, (event) => pointers.delete(event.pointerId) && travelled >= DRAG_PIXELS && settle());
  }
  map.addEventListener("dblclick", (event) => settle(zoomed(2, onMap(event))));
  map.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // A plain wheel scrolls the page.
      event.preventDefault();
      show(zoomed(Math.exp(-clamp(event.deltaY, -40, 40) / 100), onMap(event)));
      clearTimeout(wheeling); // Browsers limit how often the address may change.
      wheeling = setTimeout(() => settle(), WHEEL_PAUSE_MS);
    },
    { passive: false },
  );
  new ResizeObserver(() => show()).observe(map);
  address.follow((query) => {
    const [zoom, x, y] = (query.get("view") ?? "").split("_").map(Number);
    show([zoom, x, y].every(Number.isFinite) ? { zoom, x, y } : { ...view, zoom: 1 });
  });
  return { around, mainland, zoomed, centre: () => view, wasDragged: () => travelled >= DRAG_PIXELS };
})();
