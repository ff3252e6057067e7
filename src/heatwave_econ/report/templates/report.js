// What every script uses, and the page itself: its contents, figures and tables.
const byId = (id) => document.getElementById(id);
const on = (id, type, listener) => byId(id).addEventListener(type, listener);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const study = JSON.parse(byId("study").textContent); // report/explorer.py describes it.
const fromBase64 = (text) => Uint8Array.from(atob(text), (sign) => sign.charCodeAt(0));

// Children that are strings become text, never markup.
function element(tag, attributes, ...children) {
  const made = ["svg", "g", "path", "rect", "line", "circle", "text"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// An element that has nothing to say is hidden.
function say(id, text) {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

const written = (value, options) =>
  value.toLocaleString("en-US", { signDisplay: "negative", ...options }).replace("-", "−");

// A change has its sign and three digits, as in "−$1.23 million".
function signed(value, before = "", symbol = "") {
  const rounded = Number(Math.abs(value).toPrecision(3));
  const digits = { minimumSignificantDigits: rounded ? 3 : 1, maximumSignificantDigits: 3, compactDisplay: "long" };
  const hasCents = before && rounded >= 1 && rounded < 100;
  const options = hasCents ? { minimumFractionDigits: 2 } : { ...digits, notation: rounded < 1e6 ? "standard" : "compact" };
  const size = written(rounded, options).replace(" ", "\u00a0");
  return `${value < 0 ? "−" : value > 0 ? "+" : ""}${before}${size}${symbol}`;
}

// A browser may break a line between a sign and a currency, and so leave a loss looking like a gain.
function keepSigns(root) {
  const texts = document.createNodeIterator(root, NodeFilter.SHOW_TEXT);
  const found = [];
  while (texts.nextNode()) if (/[−+]\$/.test(texts.referenceNode.data)) found.push(texts.referenceNode);
  for (const text of found) {
    const pieces = text.data.split(/([−+]\$[\d.,]*)/);
    text.replaceWith(...pieces.map((piece, i) => (i % 2 ? element("span", { class: "signed" }, piece) : piece)));
  }
}
keepSigns(document.querySelector("main"));

// Round values from low to high, each with its share of the way along.
function ticks(low, high, most = 6) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].map((digit) => digit * power).find((size) => (high - low) / size <= most);
  const found = [];
  for (let n = Math.ceil(low / step - 1e-9); n <= high / step + 1e-9; n++) {
    const text = written(n * step, { maximumSignificantDigits: 6, notation: step >= 10000 ? "compact" : "standard" });
    found.push({ value: n * step, text, share: (n * step - low) / (high - low) });
  }
  return found;
}

{
  const header = document.querySelector("header");
  const links = [...document.querySelectorAll("nav a")];
  const wide = matchMedia("(min-width: 70rem)");
  const settle = () => (byId("contents").open = wide.matches);
  wide.addEventListener("change", settle);
  links.forEach((link) => link.addEventListener("click", settle));
  settle();

  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--header", `${header.offsetHeight}px`);
  }).observe(header);

  const markSection = () => {
    const top = (link) => byId(link.getAttribute("href").slice(1))?.getBoundingClientRect().top;
    const current = links.findLast((link) => top(link) < innerHeight / 3) ?? links[0];
    links.forEach((link) => (link.ariaCurrent = link === current ? "true" : null));
  };
  addEventListener("scroll", markSection, { passive: true });
  markSection();
}

function framed(content, tag) {
  const frame = element(tag, { class: "frame" });
  content.replaceWith(frame);
  frame.append(content);
  return frame;
}

// A phone resizes the page as its address bar comes and goes, so only a new width counts.
function whenResized(frame, fit) {
  let fitted = frame.clientWidth;
  fit();
  addEventListener("resize", () => {
    if (frame.clientWidth !== fitted) fit();
    fitted = frame.clientWidth;
  });
}

// A figure opens at a size at which it can be read, and scrolls.
for (const image of document.querySelectorAll("main figure img")) {
  const dialog = byId("enlarged");
  const button = element("button", { class: "enlarge" });
  image.replaceWith(button);
  button.append(image, element("span", {}, "Enlarge"));
  button.addEventListener("click", () => {
    dialog.lastElementChild.replaceChildren(element("img", { src: image.src, alt: image.alt }));
    dialog.showModal();
  });
}

// An equation that is wider than the screen shrinks for as long as it can be read, and then scrolls.
for (const formula of document.querySelectorAll('main math[display="block"]')) {
  const frame = framed(formula, "span");
  whenResized(frame, () => {
    for (let percent = 100; percent >= 65; percent -= 5) {
      frame.style.fontSize = `${percent}%`;
      if (frame.scrollWidth <= frame.clientWidth) break;
    }
  });
}

// A table that is wider than the screen is stacked, row by row, with each value under its heading.
// Scrolled sideways, it could show a number without its sign.
for (const table of document.querySelectorAll("main table")) {
  const frame = framed(table, "div");
  const headings = [];
  for (const row of table.rows) {
    let column = 0;
    for (const cell of row.cells) {
      const text = [...cell.childNodes].map((node) => node.textContent || " ").join("");
      if (row.parentNode !== table.tHead) {
        cell.dataset.heading = cell.colSpan > 1 ? "" : (headings[column] ?? "").trim();
        cell.classList.toggle("blank", !cell.textContent.trim() && !cell.querySelector("img"));
      } else {
        for (let i = column; i < column + cell.colSpan; i++) headings[i] = `${headings[i] ?? ""} ${text}`;
      }
      column += cell.colSpan;
    }
    // A row's name needs no heading. Nor does a lone value beside it, such as a count of rows.
    const [name, first, ...others] = row.cells;
    if (/\p{L}/u.test(name?.textContent ?? "")) name.dataset.heading = "";
    if (others.length && others.every((cell) => cell.matches(".blank"))) {
      first.dataset.heading = "";
      row.classList.add("pair");
    }
  }
  whenResized(frame, () => {
    table.classList.remove("stacked");
    table.classList.toggle("stacked", frame.scrollWidth > frame.clientWidth + 1);
  });
}
