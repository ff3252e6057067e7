// The map's layers: unpacked, put in words and coloured. report/map_values.py describes a layer.
const shapes = [...byId("regions").children];
const { years } = study.map;

// A case of the costs gives a layer for its estimate in each unit, and one for each bound.
const costLayers = cases.flatMap((one) =>
  Object.entries(study.costs.units).flatMap(([unit, [label]]) =>
    ENDS.filter((end) => end || study.costs.finds_effect).map((end) => ({
      name: `cost:${one.name}:${unit}${end}`,
      group: `cost:${one.name}`,
      group_label: `${one.label}, against ${one.against}`,
      measure: unit + end,
      label: label + { "": "", _low: ": lower bound", _high: ": upper bound" }[end],
      scale: one.scales[unit][end ? 1 : 0],
      cost: { one, unit, end },
    })),
  ),
);
const inCatalogue = new Map(study.map.features.map(([name], position) => [name, position]));
const layers = [
  ...costLayers,
  ...JSON.parse(byId("layers").textContent).sort((a, b) => (inCatalogue.get(a.name) ?? -1) - (inCatalogue.get(b.name) ?? -1)),
];

// The values go by year, then region, with NaN where missing. Costs have no years.
async function unpack(layer) {
  if (layer.cost) return layer.cost.one.column(layer.measure);
  const stream = new Blob([fromBase64(layer.codes)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const values = new Float64Array(shapes.length * years.length);
  let code = 0;
  for (let i = 0; i < values.length; i++) {
    let folded = 0;
    for (let at = bytes.length - values.length + i; at >= 0; at -= values.length) {
      folded = folded * 256 + bytes[at];
    }
    code += folded % 2 ? -(folded + 1) / 2 : folded / 2;
    values[i] = code ? (code + layer.base) * layer.step : NaN;
  }
  return values;
}

const toStep = (value, step) =>
  written(value, { maximumFractionDigits: clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 20) });

function inWords(value, layer) {
  if (Number.isNaN(value)) return "no value";
  return (layer.is_exact ? "" : "≈\u00a0") + toStep(value, layer.step);
}

function colourScale({ scale: [name, low, high] }) {
  const stops = study.map.ramps[name].map((hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)));
  return (value) => {
    const position = clamp((value - low) / (high - low), 0, 1) * (stops.length - 1);
    const i = Math.min(Math.floor(position), stops.length - 2);
    return `rgb(${stops[i].map((from, c) => Math.round(from + (stops[i + 1][c] - from) * (position - i)))})`;
  };
}
