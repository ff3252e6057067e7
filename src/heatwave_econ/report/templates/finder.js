// Find a place as people name it: by any of its names or ids, with or without its kind and its
// parent, whatever the case, accents and spaces, and despite a slip.
{
  const [MAX_MATCHES, MAX_WORDS] = [8, 12];
  const LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", ı: "i" };
  // The best match has the least cost. Those far behind it are not offered.
  const COST = { otherKind: 1, prefix: 3, part: 4, slip: 6, parentPrefix: 2, parentSlip: 2, onlyParent: 4.5 };
  const BEHIND = 5;
  const [input, list] = [byId("search"), byId("matches")];
  const { gazetteer } = study;
  const abbreviations = new Map(Object.entries(gazetteer.abbreviations));
  let [index, matches, active, isGuess] = [null, [], 0, false];

  const wordsOf = (text) =>
    text
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{Diacritic}|['’ʻ]/gu, "")
      .replace(/[ßæœøłđðı]/g, (letter) => LETTERS[letter])
      .replaceAll("&", " and ")
      .split(/[^\p{L}\p{M}\p{N}]+/u)
      .filter(Boolean);
  const speltOut = (words) => words.map((word) => abbreviations.get(word) ?? word);
  const optional = new Set(gazetteer.optional_words.flatMap(wordsOf));
  const unpadded = (id) => wordsOf(id).join(" ").replace(/^0+(?=\d)/, "");

  // A name's keys have no spaces, so that "De Kalb" is "DeKalb".
  function keysOf(words) {
    const bare = speltOut(words).filter((word) => !optional.has(word));
    return [...new Set([words, speltOut(words), bare].map((some) => some.join("")))].filter(Boolean);
  }

  function entryOf({ id, names, otherIds, otherName }) {
    const spellings = [...names, ...(otherName ? [[otherName, ""]] : [])].map(([name, kind]) => ({
      keys: keysOf(wordsOf(name)),
      words: [...speltOut(wordsOf(name)), ...wordsOf(kind)],
    }));
    return { ids: [id, ...otherIds].map(unpadded), spellings };
  }

  // Count the letters to add, drop, change or swap, if they are few enough to be a slip.
  function slips(typed, key) {
    const most = typed.length < 4 || /\d/.test(typed) ? 0 : typed.length < 8 ? 1 : 2;
    if (!most || Math.abs(typed.length - key.length) > most) return Infinity;
    const rows = [Array.from({ length: key.length + 1 }, (_, j) => j)];
    for (let i = 1; i <= typed.length; i++) {
      const row = (rows[i] = [i]);
      for (let j = 1; j <= key.length; j++) {
        row[j] = Math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + (typed[i - 1] !== key[j - 1]));
        const isSwap = i > 1 && j > 1 && typed[i - 1] === key[j - 2] && typed[i - 2] === key[j - 1];
        if (isSwap) row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1);
      }
      if (Math.min(...row) > most) return Infinity;
    }
    return rows.at(-1).at(-1) <= most ? rows.at(-1).at(-1) : Infinity;
  }

  function keyCost(typed, key) {
    if (key === typed) return 0;
    if (key.startsWith(typed)) return COST.prefix;
    return typed.length > 2 && key.includes(typed) ? COST.part : COST.slip + slips(typed, key) - 1;
  }

  // Make the function that costs a spelling. A kind that the reader typed settles a tie.
  function nameCost(words) {
    const [keys, kinds] = [keysOf(words), speltOut(words).filter((word) => optional.has(word))];
    // The last word may be a kind that is still being typed, or has a slip.
    const isKind = (kind) => kind.startsWith(words.at(-1)) || slips(words.at(-1), kind) < Infinity;
    const shorter = words.length > 1 && [...optional].some(isKind) ? keysOf(words.slice(0, -1)) : [];
    return (spelling) => {
      const costs = keys.flatMap((typed) => spelling.keys.map((key) => keyCost(typed, key)));
      if (shorter.some((typed) => spelling.keys.includes(typed))) costs.push(COST.otherKind);
      return Math.min(...costs) + COST.otherKind * kinds.filter((kind) => !spelling.words.includes(kind)).length;
    };
  }

  function parentCosts(words) {
    const typed = words.join("");
    const cost = (key) => {
      if (!typed || key === typed) return 0;
      return key.startsWith(typed) ? COST.parentPrefix : COST.parentSlip + slips(typed, key);
    };
    const costs = Object.entries(gazetteer.parents).map(([code, name]) => {
      return [code, Math.min(...[code, name].map((text) => cost(wordsOf(text).join(""))))];
    });
    return new Map(costs.filter(([, found]) => found < Infinity));
  }

  // Any first words may be the name, and the rest the parent. A country or an id may follow.
  function search(query) {
    index ??= regions.map(entryOf);
    const typed = wordsOf(query).slice(0, MAX_WORDS);
    const endsWith = (name) => typed.length > name.length && `${typed.slice(-name.length)}` === `${name}`;
    const words = typed.slice(0, typed.length - (gazetteer.countries.map(wordsOf).find(endsWith)?.length ?? 0));
    const asked = [query, query.match(/\(([^()]+)\)\s*$/)?.[1] ?? query].map(unpadded);
    const costs = index.map(({ ids }) => (asked.some((id) => ids.includes(id)) ? -1 : Infinity));
    for (let n = 0; n <= words.length; n++) {
      const [parents, cost] = [parentCosts(words.slice(n)), n ? nameCost(words.slice(0, n)) : () => COST.onlyParent];
      index.forEach(({ spellings }, region) => {
        const ofParent = parents.get(regions[region].parent);
        if (ofParent !== undefined) costs[region] = Math.min(costs[region], ofParent + Math.min(...spellings.map(cost)));
      });
    }
    const best = costs.reduce((least, cost) => Math.min(least, cost), Infinity);
    isGuess = best >= COST.slip;
    const isLeftOut = (region) => regions[region].reason !== null;
    return [...costs.keys()]
      .filter((region) => costs[region] < Math.max(best, 0) + BEHIND)
      .sort((a, b) => costs[a] - costs[b] || isLeftOut(a) - isLeftOut(b) || (regions[a].label < regions[b].label ? -1 : 1));
  }

  function offer(isOpen) {
    const options = matches.slice(0, MAX_MATCHES).map((region, i) => {
      const { label, reason } = regions[region];
      const option = element("li", { id: `match${i}`, role: "option", "aria-selected": i === active }, label);
      if (reason !== null) option.append(element("span", { class: "note" }, " · left out"));
      option.addEventListener("click", () => accept(region));
      return option;
    });
    const more = matches.length - options.length;
    const remark = more ? `${written(more)} more: keep typing` : "No place in the study’s files has that name";
    list.replaceChildren(...options);
    if (isGuess && options.length) list.prepend(element("li", { class: "note" }, "Nothing has that name. Did you mean:"));
    if (more || !options.length) list.append(element("li", { class: "note" }, remark));
    list.hidden = !isOpen;
    input.ariaExpanded = isOpen;
    input.setAttribute("aria-activedescendant", isOpen && options.length ? `match${active}` : "");
  }

  function accept(region) {
    [input.value, matches] = ["", []];
    offer(false);
    address.change({ region: regions[region].id, ...(study.map && { view: viewport.around(region, true) }) });
    // A map that stands beside the place takes the keys. Either way a phone puts its keyboard away.
    const isBeside = study.map && byId("atlas").offsetTop === byId("panel").offsetTop;
    byId(isBeside ? "map" : "place").focus({ preventScroll: true });
  }

  function update() {
    const isAsking = wordsOf(input.value).length > 0;
    [matches, active] = [isAsking ? search(input.value) : [], 0];
    offer(isAsking);
  }

  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  input.addEventListener("blur", () => offer(false));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // This keeps the focus.
  input.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const count = Math.min(matches.length, MAX_MATCHES);
    if (!count || event.isComposing || !(move || event.key === "Enter")) return;
    event.preventDefault();
    if (!move) return accept(matches[active]);
    active = (active + move + count) % count;
    offer(true);
  });
}
