// Search, sorting and pages for the long tables. Cells are only ever set as text.
for (const source of document.querySelectorAll(".table script")) {
  const box = source.parentElement, rows = JSON.parse(source.textContent), size = Number(source.dataset.first);
  const headings = [...box.querySelectorAll("th")], buttons = box.querySelectorAll("[data-step]");
  const numeric = headings.map((heading) => heading.classList.contains("number"));
  const search = box.querySelector("input"), collator = new Intl.Collator("en", { numeric: true });
  let found = rows, start = 0;

  const show = () => {
    const lines = found.slice(start, start + size).map((row) => {
      const line = document.createElement("tr");
      row.forEach((text, k) => Object.assign(line.insertCell(), { textContent: text, className: headings[k].className }));
      return line;
    });
    box.querySelector("tbody").replaceChildren(...lines);
    const [first, last, all] = [start + 1, start + lines.length, found.length].map((n) => n.toLocaleString("en"));
    box.querySelector("output").textContent = found.length ? `${first}–${last} of ${all}` : "No match";
    buttons[0].disabled = start === 0;
    buttons[1].disabled = start + size >= found.length;
  };

  // A row matches if each word is in one of its names. Tables of numbers alone are searched whole.
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean), named = numeric.includes(false);
    const holds = (row, word) => row.some((text, k) => !(named && numeric[k]) && text.toLowerCase().includes(word));
    found = rows.filter((row) => words.every((word) => holds(row, word)));
    start = 0;
    show();
  };

  const sort = (k) => {
    const sign = headings[k].ariaSort === "ascending" ? -1 : 1;
    const value = (row) => Number(row[k].replaceAll(",", "").replace("∞", "Infinity"));
    const byNumber = (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
    rows.sort(numeric[k] ? byNumber : (a, b) => sign * collator.compare(a[k], b[k]));
    headings.forEach((heading, j) => { heading.ariaSort = j !== k ? null : sign > 0 ? "ascending" : "descending"; });
    filter();
  };

  headings.forEach((heading, k) => {
    const button = Object.assign(document.createElement("button"), { textContent: heading.textContent, onclick: () => sort(k) });
    heading.replaceChildren(button);
  });
  buttons.forEach((button) => { button.onclick = () => { start += size * button.dataset.step; show(); }; });
  search.oninput = filter;
  box.querySelector(".tools").hidden = false;
  show();
}
