// Search, sorting and pages. Every row stays in the page, so that all of them print.
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const linkTo = (name) => make("a", { href: `#player=${encodeURIComponent(name)}` }, name);
const collator = new Intl.Collator("en", { numeric: true });

for (const box of document.querySelectorAll(".table")) {
  const body = box.querySelector("tbody"), rows = [...body.rows], size = 12;
  const headings = [...box.querySelectorAll("thead th")], buttons = box.querySelectorAll("[data-step]");
  const search = box.querySelector("input"), numeric = headings.map((heading) => heading.classList.contains("number"));
  let found = rows, shown = [], start = 0;

  const show = () => {
    shown.forEach((row) => row.classList.remove("shown"));
    shown = found.slice(start, start + size);
    for (const row of shown) {
      row.classList.add("shown");
      if (box.id !== "points") row.querySelectorAll("th").forEach((cell) => cell.replaceChildren(linkTo(cell.textContent)));
    }
    if (!search) return;
    const [first, last, all] = [start + 1, start + shown.length, found.length].map((n) => n.toLocaleString("en"));
    box.querySelector("output").textContent = found.length ? `${first}–${last} of ${all}` : "No match";
    buttons[0].disabled = start === 0;
    buttons[1].disabled = start + size >= found.length;
  };

  // A row matches if each word is in one of its texts. Tables of numbers alone are searched whole.
  const filter = () => {
    const words = (search?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const searched = [...numeric.keys()].filter((k) => !numeric[k] || !numeric.includes(false));
    found = rows.filter((row) => words.every((word) => searched.some((k) => row.cells[k].textContent.toLowerCase().includes(word))));
    start = 0;
    show();
  };

  // Empty cells come last either way.
  const sort = (k) => {
    const sign = headings[k].ariaSort === "ascending" ? -1 : 1;
    const read = (text) => (numeric[k] ? Number(text.replaceAll(",", "").replace("∞", "Infinity")) : text);
    const keys = new Map(rows.map((row) => [row, read(row.cells[k].textContent)]));
    const empty = (key) => key === "" || Number.isNaN(key), order = numeric[k] ? (a, b) => a - b : collator.compare;
    rows.sort((a, b) => empty(keys.get(a)) - empty(keys.get(b)) || sign * order(keys.get(a), keys.get(b)) || 0);
    body.replaceChildren();
    body.append(...rows);
    headings.forEach((heading, j) => { heading.ariaSort = j !== k ? null : sign > 0 ? "ascending" : "descending"; });
    filter();
  };

  headings.forEach((heading, k) => heading.replaceChildren(make("button", { onclick: () => sort(k) }, heading.textContent)));
  buttons.forEach((button) => { button.onclick = () => { start += size * button.dataset.step; show(); }; });
  new ResizeObserver(() => box.style.setProperty("--first", `${headings[0].offsetWidth}px`)).observe(headings[0]);
  search?.addEventListener("input", filter);
  addEventListener("pageshow", () => setTimeout(filter)); // after Back, the browser puts the text into the box again
  filter();
}
