// The chosen place, and what the estimate implies for it. report/cost_sheet.py describes the data.
const regions = study.gazetteer.places.map(([id, names, parent, otherIds, otherName, reason]) => {
  const titles = names.map((name) => name.join(" ").trim());
  const [title, within] = [titles.join(" + "), study.gazetteer.parents[parent]];
  const place = within && within !== title ? `${title}, ${within}` : title;
  return { id, names, titles, parent, otherIds, otherName, reason, label: title === id ? place : `${place} (${id})` };
});
const regionIn = (query) => regions.findIndex(({ id }) => id === query.get("region"));

const ENDS = ["", "_low", "_high"];
const cases = (study.costs?.cases ?? []).map((packed) => {
  const floats = (text) => new Float32Array(fromBase64(text).buffer);
  const { people } = study.costs;
  const unpacked = {};
  const column = (name) => {
    if (!name.startsWith("total")) return (unpacked[name] ??= floats(packed.columns[name]));
    unpacked.people ??= floats(people);
    return (unpacked[name] ??= column(name.replace("total", "amount")).map((each, i) => each * unpacked.people[i]));
  };
  const ends = (unit, region) => ENDS.map((end) => column(unit + end)[region]);
  const dated = (words, name, region) => {
    const year = name in packed.columns ? column(name)[region] : NaN;
    return Number.isNaN(year) ? words : `${words} (${year})`;
  };
  const hasEstimate = (region) => !Number.isNaN(ends(Object.keys(study.costs.units)[0], region)[0]);
  const hasRange = (region) => ends(Object.keys(study.costs.units)[0], region).slice(1).every(Number.isFinite);
  return {
    ...packed,
    column,
    hasEstimate,
    hasRange,
    title: (region) => dated(packed.label, "year", region),
    comparison: (region) => `against ${dated(packed.against, "against_year", region)}`,
    // An estimate with its interval or, where that would mislead, the interval alone.
    inWords(unit, region) {
      const [, before, symbol, after] = study.costs.units[unit];
      const [estimate, low, high] = ends(unit, region).map((value) => signed(value, before, symbol));
      if (!hasEstimate(region)) return [`${low} to ${high}${after}`];
      return [element("b", {}, estimate), `${after} `, element("span", { class: "range" }, `(${low} to ${high})`)];
    },
  };
});

{
  const { costs, gazetteer } = study;

  function described(one, region) {
    const title = element("dt", {}, element("b", {}, one.title(region)), `, ${one.comparison(region)}`);
    if (!one.hasRange(region)) return [title, element("dd", {}, "The estimate cannot tell.")];
    const units = Object.keys(costs.units);
    const lines = units.map((unit) => element("dd", { "data-unit": unit }, ...one.inWords(unit, region)));
    if (ENDS.slice(1).every((end) => one.column(units[0] + end)[region] === 0)) {
      return [title, element("dd", {}, "No change: the weather that the estimate counts is the same.")];
    }
    const doubt = costs.finds_effect ? "No clear change: the range includes zero" : "The data allow";
    return one.hasEstimate(region) ? [title, ...lines] : [title, element("dd", { class: "doubt" }, doubt), ...lines];
  }

  function sheet(region) {
    if (!costs) return [element("p", {}, "The estimate’s interval has no bounds, so no cost can be given.")];
    const rows = cases.map((one) => element("div", { "data-case": one.name }, ...described(one, region)));
    return [
      element("h4", {}, costs.title),
      element("p", {}, costs.lead),
      element("dl", {}, ...rows),
      element("p", { class: "note" }, costs.notes.join(" ")),
    ];
  }

  address.follow((query) => {
    const position = regionIn(query);
    const region = regions[position];
    const isUnknown = !region && query.has("region");
    say("no-such-place", isUnknown ? `The address asks for “${query.get("region")}”, which this study does not have.` : "");
    byId("invitation").hidden = Boolean(region);
    byId("place").hidden = !region;
    if (!region) return;
    const parts = new Intl.ListFormat("en-GB").format(region.titles);
    const isStudied = region.reason === null;
    if (byId("place-name").textContent !== region.label) say("place-name", region.label);
    say("joined", region.titles.length > 1 ? `The study takes ${parts} as one area, and has no figures for a part.` : "");
    say("reason", isStudied ? "" : `This place is left out of the estimate. ${gazetteer.reasons[region.reason]}`);
    byId("costs").replaceChildren(...(isStudied ? sheet(position) : []));
    keepSigns(byId("costs"));
  });

  on("release", "click", () => {
    address.change({ region: null });
    byId("search").focus({ preventScroll: true });
  });
}
