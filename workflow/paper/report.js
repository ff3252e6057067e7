"use strict";
// The county map. A feature is one deflated byte a year and county: an index into `levels`.
const byId = (id) => document.getElementById(id);
const { names, levels, values } = JSON.parse(byId("data").textContent);
const counties = [...byId("counties").children];
const RAMP = [[255, 255, 204], [254, 217, 118], [253, 141, 60], [227, 26, 28], [128, 0, 38]];
const chosen = () => `${byId("definition").value}_${byId("measure").value}`;
let shown = [];

function colour(share) {
  const position = share * (RAMP.length - 1);
  const step = Math.min(Math.floor(position), RAMP.length - 2);
  const mixed = RAMP[step].map((low, i) => low + (RAMP[step + 1][i] - low) * (position - step));
  return `rgb(${mixed.map(Math.round)})`;
}

async function unpack(feature) {
  const bytes = Uint8Array.from(atob(values[feature]), (sign) => sign.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return Array.from(new Uint8Array(await new Response(stream).arrayBuffer()), (code) => levels[code]);
}

async function draw() {
  const feature = chosen();
  const allYears = await unpack(feature);
  if (feature !== chosen()) return; // the reader has moved on
  const highest = allYears.reduce((most, value) => (value > most ? value : most), 0) || 1;
  const start = byId("year").selectedIndex * counties.length;
  shown = allYears.slice(start, start + counties.length);
  counties.forEach((county, i) => {
    county.setAttribute("fill", shown[i] === undefined ? "url(#missing)" : colour(shown[i] / highest));
  });
  byId("highest").textContent = highest;
  byId("map").dataset.showing = `${feature} ${byId("year").value}`;
}

byId("ramp").style.background = `linear-gradient(90deg, ${RAMP.map((rgb) => `rgb(${rgb})`)})`;
byId("controls").addEventListener("change", draw);
byId("counties").addEventListener("pointerover", (event) => {
  const i = counties.indexOf(event.target);
  byId("readout").textContent = `${names[i]}: ${shown[i] ?? "missing"}`;
});
draw();
