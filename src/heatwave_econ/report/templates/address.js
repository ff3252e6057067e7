// The page's address is its state. Everything that a reader chooses goes through `change`, and is
// drawn by those who `follow` it, so Back, Forward, reloading and links all give the same page.
const address = (() => {
  const followers = [];
  let query = new URLSearchParams(location.search);
  let lastRun = null;

  // Null removes a key. Changes of the same `run`, such as the steps of a zoom, are one step Back.
  function change(changes, run = null) {
    const before = `${query}`;
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) query.delete(key);
      else query.set(key, value);
    }
    if (`${query}` !== before) {
      try {
        history[run && run === lastRun ? "replaceState" : "pushState"](null, "", `?${query}${location.hash}`);
      } catch {
        // A preview pane may forbid it. The page works without.
      }
      lastRun = run;
    }
    followers.forEach((draw) => draw(query));
  }

  function follow(draw) {
    followers.push(draw);
    draw(query);
  }

  function read() {
    [query, lastRun] = [new URLSearchParams(location.search), null];
    change({});
  }
  addEventListener("popstate", read);
  addEventListener("pageshow", read);
  return { change, follow };
})();
