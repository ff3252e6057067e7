// The map, its menus and the chosen region's years.
{
  const map = byId("map");
  const named = (name) => layers.find((layer) => layer.name === name);
  const state = { layer: null, year: 0, region: -1 }; // The last two are positions.
  let shown = null; // This is the layer on the map, with its values.
  let pointer = null;

  const valueAt = (region, year = state.year) => shown.values[shown.layer.cost ? region : year * shapes.length + region];
  const isUnclear = (region) => Number.isNaN(valueAt(region)) && Boolean(shown.layer.cost?.one.hasRange(region));
  const isMissing = (region) => Number.isNaN(valueAt(region)) && !isUnclear(region);
  const outline = (id, region) => byId(id).setAttribute("d", shapes[region]?.getAttribute("d") ?? "");

  function reading(region) {
    const [{ layer }, name] = [shown, element("strong", {}, regions[region].label)];
    if (!layer.cost) {
      return [name, `${layer.label}, ${years[state.year]}: `, element("b", {}, inWords(valueAt(region), layer))];
    }
    const { one, unit } = layer.cost;
    if (!one.hasRange(region)) return [name, study.gazetteer.reasons[regions[region].reason] ?? "The estimate cannot tell."];
    const doubt = one.hasEstimate(region) ? "" : study.costs.finds_effect ? "no clear change, " : "the data allow ";
    return [name, `${one.title(region)}: ${doubt}`, ...one.inWords(unit, region)];
  }

  function drawControls() {
    const { layer } = state;
    const fill = (id, options, value) => {
      const select = byId(id);
      const key = JSON.stringify(options);
      if (select.listed !== key) {
        select.replaceChildren(...options.map(([v, text, disabled]) => Object.assign(new Option(text, v), { disabled })));
      }
      Object.assign(select, { listed: key, value });
    };
    const kin = layers.filter((one) => one.group === layer.group).map((one) => [one.measure, one.label]);
    const absent = study.map.features.filter(([name, group]) => group === layer.group && !named(name));
    fill("measure", [...kin, ...absent.map(([, , measure, label]) => [measure, `${label} (left out)`, true])], layer.measure);
    fill("year", layer.cost ? [["", "–"]] : years.map((year) => [year, year]), layer.cost ? "" : years[state.year]);
    byId("year").disabled = Boolean(layer.cost);
    byId("definition").value = layer.group;
  }

  function drawLegend() {
    const { layer } = shown;
    const [name, low, high] = layer.scale;
    const mark = ({ text, share }) => element("span", { style: `left: ${100 * share}%` }, text);
    byId("ramp").style.background = `linear-gradient(90deg, ${study.map.ramps[name]})`;
    byId("ticks").replaceChildren(...ticks(low, high).map(mark));
    byId("bar").hidden = shapes.every((_, region) => Number.isNaN(valueAt(region)));
    byId("gaps").hidden = !shapes.some((_, region) => isMissing(region));
    byId("doubts").hidden = !shapes.some((_, region) => isUnclear(region));
    if (layer.cost) {
      const { title, finds_effect } = study.costs;
      say("legend-title", `${title}. ${layer.group_label}. ${layer.label}`);
      const caveat = finds_effect ? "“No clear change” marks an interval that includes zero; its bounds can be mapped too." : "The study finds no effect, so only the bounds are mapped.";
      say("meaning", `This is the study’s estimate applied to each place’s weather. ${caveat} Values off the scale take the colour of its end.`);
      return say("rounding", "");
    }
    say("legend-title", `${layer.label}, ${years[state.year]}`);
    const range = [layer.lowest, layer.highest].map((value) => toStep(value, layer.step)).join(" to ");
    const isClipped = layer.lowest < low || layer.highest > high;
    const clipping = isClipped ? ` Values run from about ${range}; those off the scale take the colour of its end.` : "";
    say("meaning", `${layer.about}. All years share one scale.${clipping}`);
    const file = layer.group ? "heatwaves.parquet" : "growth.parquet";
    const step = toStep(layer.step, layer.step);
    say("rounding", layer.is_exact ? "" : `≈ marks values rounded to the nearest ${step}; ${file} has them in full.`);
  }

  function drawHeld() {
    const { region } = state;
    outline("halo", region);
    outline("held", region);
    byId("history").hidden = !shapes[region];
    byId("by-year").hidden = Boolean(shown.layer.cost);
    if (!shapes[region]) return;
    byId("held-value").replaceChildren(...reading(region));
    keepSigns(byId("held-value"));
    if (shown.layer.cost) return;
    const values = years.map((_, year) => valueAt(region, year));
    const known = values.filter(Number.isFinite);
    const [low, high] = [Math.min(0, ...known), Math.max(0, ...known)];
    const down = (value) => (high > low ? (99 * (high - value)) / (high - low) : 99);
    const across = 100 / values.length;
    const bars = values.flatMap((value, year) => {
      const [y, bottom] = [down(Math.max(value, 0)), down(Math.min(value, 0))];
      const box = { x: (year + 0.1) * across, width: 0.8 * across, y, height: bottom - y };
      return Number.isNaN(value) ? [] : element("rect", { ...box, class: year === state.year ? "now" : "" });
    });
    byId("bars").replaceChildren(...bars, element("line", { x2: 100, y1: down(0), y2: down(0) }));
    const texts = values.map((value) => inWords(value, shown.layer));
    byId("years").style.setProperty("--letters", Math.max(5, ...texts.map((text) => text.length)));
    [...byId("years").children].forEach((tile, year) => {
      tile.lastChild.textContent = texts[year];
      tile.firstChild.checked = year === state.year;
    });
  }

  // Show what lies under the pointer now: the map, the page or the values may have moved beneath it.
  function drawReadout() {
    const readout = byId("readout");
    const region = pointer && shown ? shapes.indexOf(document.elementFromPoint(pointer.x, pointer.y)) : -1;
    outline("pointed", region);
    readout.hidden = region < 0;
    if (region < 0) return readout.replaceChildren();
    readout.replaceChildren(...reading(region));
    keepSigns(readout);
    const [width, height] = [readout.offsetWidth, readout.offsetHeight];
    const above = pointer.y - height - 16;
    readout.style.left = `${clamp(pointer.x - width / 2, 4, document.documentElement.clientWidth - width - 4)}px`;
    readout.style.top = `${above > 0 ? above : pointer.y + 24}px`;
  }

  async function draw() {
    const { layer } = state;
    drawControls();
    if (shown?.layer !== layer) {
      const values = await unpack(layer);
      if (layer !== state.layer) return; // The reader has moved on.
      shown = { layer, values, colour: colourScale(layer) };
    }
    if (shown.year !== state.year) {
      shapes.forEach((shape, region) => {
        const fill = isMissing(region) ? "url(#missing)" : isUnclear(region) ? "#cfc8dd" : shown.colour(valueAt(region));
        shape.setAttribute("fill", fill);
      });
      shown.year = state.year;
    }
    drawLegend();
    drawHeld();
    drawReadout();
    map.dataset.showing = layer.cost ? layer.name : `${layer.name} ${years[state.year]}`;
  }

  // Whatever the address asks for and the file lacks is named, with what stands in its place.
  function readAddress(query) {
    const [asked, year] = [query.get("feature"), years.indexOf(Number(query.get("year")))];
    const [, group, , label] = study.map.features.find(([name]) => name === asked) ?? [];
    state.layer = named(asked) ?? layers.find((layer) => layer.group === group) ?? named(study.map.feature);
    state.year = year < 0 ? Math.max(years.indexOf(study.map.year), 0) : year;
    state.region = regionIn(query);
    const lacks = label ? `“${label}” was left out there, to keep this file small.` : `This report has no map of “${asked}”.`;
    const notices = [
      asked === null || named(asked) ? "" : `${lacks} The map shows “${state.layer.label}” instead.`,
      year < 0 && query.has("year") ? `The study has no year ${query.get("year")}.` : "",
    ];
    say("swapped", notices.join(" ").trim());
    draw();
  }

  // Hold the nearest region that way, or to begin with the one in the middle of the view.
  function step(east, south) {
    const isHeld = Boolean(shapes[state.region]);
    const from = isHeld ? viewport.mainland(state.region) : viewport.centre();
    const costs = shapes.map((_, region) => {
      const [dx, dy] = ["x", "y"].map((axis) => viewport.mainland(region)[axis] - from[axis]);
      const [ahead, aside] = [dx * east + dy * south, dx * south + dy * east];
      if (!isHeld) return Math.hypot(ahead, aside);
      return ahead > Math.abs(aside) / 3 ? Math.hypot(ahead, 2 * aside) : Infinity;
    });
    const best = costs.reduce((least, cost, region) => (cost < costs[least] ? region : least), 0);
    if (costs[best] < Infinity) hold(best, { view: viewport.around(best, false) }, "step");
  }

  // On a narrow screen the place's costs open above the map, which must not move under the finger.
  function hold(region, also = {}, run = null) {
    const { top } = map.getBoundingClientRect();
    address.change({ region: regions[region]?.id ?? null, ...also }, run);
    scrollBy(0, map.getBoundingClientRect().top - top);
  }

  const toYear = (year, run) => state.layer.cost || address.change({ year: years[clamp(year, 0, years.length - 1)] }, run);
  const zoom = (factor) => address.change({ view: viewport.around(state.region, false, viewport.zoomed(factor)) }, "view");
  const KEYS = {
    ArrowLeft: () => step(-1, 0),
    ArrowRight: () => step(1, 0),
    ArrowUp: () => step(0, -1),
    ArrowDown: () => step(0, 1),
    PageUp: () => toYear(state.year - 1, "year"),
    PageDown: () => toYear(state.year + 1, "year"),
    Escape: () => hold(-1),
    "+": () => zoom(2),
    "=": () => zoom(2),
    "-": () => zoom(0.5),
    0: () => address.change({ view: null }),
  };

  function point(at) {
    pointer = at && { x: at.clientX, y: at.clientY, top: map.getBoundingClientRect().top };
    drawReadout();
  }

  // The measure is kept if the new group has it, even one that this file lacks, so that this is said.
  function chooseLayer() {
    const [group, measure] = [byId("definition").value, byId("measure").value];
    const kin = layers.filter((layer) => layer.group === group);
    const feature = study.map.features.find((one) => one[1] === group && one[2] === measure)?.[0];
    address.change({ feature: feature ?? (kin.find((layer) => layer.measure === measure) ?? kin[0]).name });
  }

  on("definition", "change", chooseLayer);
  on("measure", "change", chooseLayer);
  on("year", "change", () => toYear(byId("year").selectedIndex));
  on("years", "change", (event) => toYear(Number(event.target.value), "year"));
  on("controls", "submit", (event) => event.preventDefault());
  on("zoom-in", "click", KEYS["+"]);
  on("zoom-out", "click", KEYS["-"]);
  on("zoom-reset", "click", KEYS[0]);
  on("bars", "click", (event) => {
    const { left, width } = byId("bars").getBoundingClientRect();
    toYear(Math.floor(((event.clientX - left) / width) * years.length), "year");
  });
  on("map", "pointermove", (event) => point(event.pointerType === "touch" ? null : event));
  on("map", "pointerleave", (event) => event.pointerType === "touch" || point(null));
  on("map", "moved", drawReadout);
  on("map", "click", (event) => {
    if (viewport.wasDragged()) return;
    hold(shapes.indexOf(event.target));
    point(event);
  });
  on("map", "keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(KEYS, event.key)) return;
    event.preventDefault();
    KEYS[event.key]();
  });
  addEventListener("pointerdown", (event) => map.contains(event.target) || point(null));
  addEventListener("scroll", () => pointer?.top === map.getBoundingClientRect().top || point(null), { passive: true });

  const kinds = Map.groupBy(layers, (layer) => (layer.cost ? study.costs.title : layer.group ? "The weather" : "The outcome"));
  for (const [label, members] of kinds) {
    const groups = new Map(members.map((layer) => [layer.group, layer.group_label]));
    byId("definition").append(element("optgroup", { label }, ...[...groups].map(([group, text]) => new Option(text, group))));
  }
  byId("span").append(element("span", {}, years[0]), element("span", {}, years.at(-1)));
  years.forEach((year, value) => {
    const radio = element("input", { type: "radio", name: "held-year", value, autocomplete: "off" });
    byId("years").append(element("label", {}, radio, element("span", {}, year), " ", element("b", {})));
  });
  const [count, all] = [layers.filter((layer) => inCatalogue.has(layer.name)).length, inCatalogue.size];
  if (count < all) {
    byId("left-out").textContent =
      `To keep this file small, the map has ${written(count)} of the ${written(all)} weather measures, ` +
      "those most like the selected one first. heatwaves.parquet has them all.";
  }
  address.follow(readAddress);
}
