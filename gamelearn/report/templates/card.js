// The card of one player, from what cards.py packs. Names are only ever set as text.
(async () => {
  const source = document.getElementById("cards"), bytes = Uint8Array.from(atob(source.textContent), (c) => c.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  const { players, edges, advice, payoff } = data, names = players.name;
  const card = document.getElementById("card"), form = document.getElementById("chooser");
  const [input, status] = form.querySelectorAll("input, output");
  const FIRST = 8;

  const unpack = (text, [low, high]) => [...text].map((c) => low + (high - low) * (c.charCodeAt(0) - data.lowest) / (data.levels * text.length));
  const net = (values) => values.at(-1) - values[0], extent = (values) => Math.max(...values) - Math.min(...values);
  const decisionsOf = (p) => [...players.decision[p].keys()].filter((d) => players.range[p][d][0] !== null);
  const scaled = (d) => (data.logAction[d] ? Math.log : (action) => action);
  const shareOf = (action, p, d) => {
    const [at, low, high] = [action, ...players.range[p][d]].map(scaled(d));
    return (at - low) / (high - low);
  };
  // An action as text. On a log scale, a small one keeps its digits however wide the range is.
  const written = (action, p, d, digits) => {
    const [low, high] = players.range[p][d];
    return within(action, [0, data.logAction[d] ? Math.min(action, high - low) : high - low], digits);
  };
  const actionAt = (share, p, d) => {
    const [low, high] = players.range[p][d];
    return written(data.logAction[d] ? low * (high / low) ** share : low + share * (high - low), p, d, 2);
  };
  const endsOf = (p, d) => players.range[p][d].map((end) => written(end, p, d, 2));
  const varies = (p, d) => players.range[p][d][0] < players.range[p][d][1];
  const axis = (p, d) => `${names[p]}'s ${players.decision[p][d]}${data.logAction[d] ? " (log)" : ""}`;
  const change = (value) => (data.logPayoff ? 100 * Math.expm1(value) : value), unit = data.logPayoff ? "%" : "";
  const key = (color, text) => make("span", { className: "key", style: `color: ${color}` }, text);
  const paragraph = (...parts) => make("p", {}, ...parts), small = (...parts) => make("p", { className: "meanings" }, ...parts);

  // The points in one row of actions.csv. They are no advice to a player that was only kept at a typical action.
  const pointsOf = (row) => {
    const cell = (column) => advice[column]?.[row] ?? null, when = cell("when") ?? "", role = cell("role") ?? "plays";
    const point = (column, name, color, use, ends = column) => ({ value: cell(column), ends: [cell(`${ends}_low`), cell(`${ends}_high`)], name, color, use, when, converged: cell("converged") });
    return [
      { ...point("baseline", "baseline", GREEN), when: "", converged: null },
      role === "plays" && point("equilibrium", "equilibrium", BLUE, `if each ${advice.owner ? "owner" : "player"} acts for itself`),
      role !== "unknown payoff" && (data.keep ? point("baseline", "", GREEN, "if all act together, which keeps the baseline")
        : point(advice.converged ? "team_optimum" : "advice", "team optimum", RED, "if all act together", "team_optimum")),
    ].filter((one) => one && one.value !== null);
  };

  const advised = (p, d) => {
    const range = players.range[p][d], what = players.decision[p][d], placed = (action) => written(action, p, d);
    if (!varies(p, d)) return paragraph(`Its ${what} was always ${figures(range[0], 15)}, so the samples support no advice on it.`);
    const rows = [...advice.player.keys()].filter((row) => advice.player[row] === p && advice.decision[row] === d);
    const points = rows.flatMap((row, k) => pointsOf(row).filter((point) => point.use || !k)), useful = points.filter((point) => point.use);
    const lead = !useful.length ? [rows.length ? `The samples support no advice on its ${what}.` : "No advice was computed in this run."]
      : advice.when ? [`Set its ${what} by the condition, ${useful[0].use}:`]
      : [...useful.flatMap((point, k) => [k ? ", or to " : `Set its ${what} to `, make("b", {}, placed(point.value)), ` ${point.use}`]), "."];
    const trust = ({ ends, converged }) => (ends[0] === ends[1] && range.includes(ends[0]) ? "at the end of the observed range" : !ends.includes(null) ? `90% interval ${ends.map(placed).join(" to ")}`
      : converged === null ? "" : converged ? "passed its check" : "not converged");
    const line = (name, ...cells) => make("tr", {}, make("th", {}, name), ...cells.map((text) => make("td", { className: "text" }, text)));
    const facts = make(
      "table", { className: "facts" },
      ...points.filter((point) => point.name).map((point) => line(key(point.color, point.when || point.name), placed(point.value), trust(point))),
      line("observed", range.map(placed).join(" to "), ""),
    );
    const curves = players.curves[p][d].map((texts, k) => {
      const [values, ...band] = texts.map((text) => unpack(text, players.span[p][d]));
      return { values, band, color: k ? BLUE : INK };
    });
    const marks = points.filter((point) => !point.when).map((point) => ({ share: shareOf(point.value, p, d), color: point.color }));
    const curve = players.span[p][d].includes(null) ? [] : [
      chart(curves, endsOf(p, d), axis(p, d), { height: 100, marks }),
      small(`Its ${payoff}, with the others at `, key(INK, "typical actions"), ...(curves.length > 1 ? [" and at the ", key(BLUE, "equilibrium")] : []),
        advice.when ? ", under the condition with the most calls." : ".", curves[0].band.length ? " Bands are 90% intervals." : ""),
    ];
    return make("div", { className: "row" }, make("div", {}, paragraph(...lead), make("div", { className: "scroll" }, facts)), make("div", {}, ...curve));
  };

  // One edge along one decision of its source: sign and size, then where the shape departs from a straight line.
  const effect = (e, d, p) => {
    const s = edges.source[e], t = edges.target[e], reach = edges.reach[e][d], range = players.range[s][d];
    const curves = edges.curves[e][d].map((text) => unpack(text, [-reach, reach])), [low, middle, high] = curves;
    const who = (q) => (q === p ? names[q] : linkTo(names[q])), own = players.decision[t][edges.own[e][d]];
    const width = range[1] - range[0], step = width >= 0.9 && width < 200 ? 1 : 10 ** Math.floor(Math.log10(width / 2));
    const per = data.logAction[d] ? Math.log(1.01) : step, slope = edges.slope ? edges.slope[e][d] : net(middle) / (scaled(d)(range[1]) - scaled(d)(range[0]));
    const ends = [edges.slope_low?.[e][d], edges.slope_high?.[e][d]].filter((end) => end != null);
    const widest = Math.max(...curves.map(extent)), clear = slope !== null && (ends.length ? ends[0] * ends[1] > 0 : Math.abs(net(middle)) > 0.1 * widest);
    const travel = middle.reduce((sum, value, k) => sum + Math.abs(value - (middle[k - 1] ?? value)), 0);
    const turns = travel - Math.abs(net(middle)) > 0.15 * widest;
    const flips = net(low) * net(high) < 0 && Math.min(Math.abs(net(low)), Math.abs(net(high))) > 0.1 * widest;
    const words = [who(s), `'s ${players.decision[s][d]} `];
    if (clear) {
      const sizes = ends.map((end) => Math.abs(change(end * per))).sort((a, b) => a - b), size = Math.abs(change(slope * per));
      const digits = size.toPrecision(2) < sizes[0] || size.toPrecision(2) > sizes[1] ? 3 : 2;
      words.push(`up by ${data.logAction[d] ? "1%" : figures(step)} `, make("b", {}, slope > 0 ? "raises" : "lowers"), " ", who(t), `'s ${payoff} by about `,
        make("b", {}, figures(size, digits) + unit), turns || flips ? " on average" : "", sizes[0] < sizes[1] ? ` (90% interval ${sizes.map((end) => figures(end) + unit).join(" to ")}).` : ".");
    } else {
      words.push(make("b", {}, "moves"), " ", who(t), `'s ${payoff} by up to `, make("b", {}, figures(change(widest), 2) + unit), ", in no clear direction on average.");
    }
    const place = (value) => actionAt((middle.indexOf(value) + middle.lastIndexOf(value)) / 2 / (middle.length - 1), s, d);
    const [raised, lowered] = net(high) > 0 ? ["high", "low"] : ["low", "high"];
    if (flips) words.push(` More of it helps while ${names[t]}'s own ${own} is ${raised}, and hurts while that is ${lowered}.`);
    else if (turns) words.push(` The effect turns: it is best near ${place(Math.max(...middle))} and worst near ${place(Math.min(...middle))}.`);
    if (edges.mark[e]) words.push(" ", make("span", { className: "badge" }, "!"), ` Caution: ${edges.mark[e]}${edges.mark[e] === "ambiguous" ? " source" : ""}.`);
    const lines = [[low, BLUE, "4 2"], [high, RED, "4 2"], [middle, INK]].map(([values, color, dashes]) => ({ values: values.map(change), color, dashes }));
    return make("div", { className: "row" }, paragraph(...words), chart(lines, endsOf(s, d), axis(s, d), { unit }));
  };

  const neighbours = (p, title, end, degree, none) => {
    const mine = [...edges[end].keys()].filter((e) => edges[end][e] === p);
    // A decision is left out if it moves next to nothing beside the source's others.
    const rows = (some) => some.flatMap((e) => decisionsOf(edges.source[e]).filter((d) => edges.reach[e][d] >= 0.05 * Math.max(...edges.reach[e])).map((d) => effect(e, d, p)));
    const more = make("button", { onclick: () => more.parentElement.replaceWith(...rows(mine.slice(FIRST))) }, `Show the other ${mine.length - FIRST}`);
    return make(
      "div", { className: end === "target" ? "incoming" : "outgoing" }, make("h4", {}, title), ...rows(mine.slice(0, FIRST)),
      mine.length > FIRST ? make("div", { className: "tools" }, more) : "",
      degree > mine.length ? small(`${(degree - mine.length).toLocaleString("en")} more did not fit into this page, and are in edges.csv.`) : degree ? "" : paragraph(none),
    );
  };

  // In the drawing the nearest player is chosen, and in the matrix that of the row.
  const [left, bottom, across, up] = source.dataset.square.split(" ").map(Number), top = 1 - bottom - up;
  const pictures = [
    ["#drawing", (p) => players.spot[p], (x, y, p, tall) => Math.hypot(players.spot[p][0] - x, (players.spot[p][1] - y) * tall), 0],
    ["#matrix", (p) => [left, top + up * (p + 0.5) / data.count], (x, y, p) => Math.abs(top + up * (p + 0.5) / data.count - y), across],
  ].flatMap(([id, spot, distance, width]) => {
    const panel = document.querySelector(`${id} .panel > div`), ring = make("div", { className: "chosen" });
    if (!panel) return [];
    if (width) Object.assign(ring.style, { width: `${100 * width}%`, height: `calc(${100 * up / data.count}% + 4px)` });
    panel.append(ring);
    panel.onclick = (event) => {
      const box = panel.getBoundingClientRect(), x = (event.clientX - box.left) / box.width, y = (event.clientY - box.top) / box.height;
      const gaps = names.map((_, p) => distance(x, y, p, box.height / box.width));
      choose(gaps.reduce((best, gap, p) => (gap < gaps[best] ? p : best), 0));
    };
    return [(p) => Object.assign(ring.style, { left: `${100 * spot(p)[0]}%`, top: `${100 * spot(p)[1]}%` })];
  });

  const show = (p) => {
    const name = names[p], [outgoing, incoming] = players.degree[p], mark = players.mark[p], reason = players.reason[p];
    const untold = (mark) => ["failed", "cannot tell"].includes(mark), others = players.mark.filter(untold).length - untold(mark);
    const nobody = !decisionsOf(p).some((d) => varies(p, d)) ? "The samples do not tell, as it was never seen to move."
      : `No one was found${others ? `, but the neighbours of ${others.toLocaleString("en")} of the others are unknown` : ""}.`;
    card.replaceChildren(
      make("h3", {}, name),
      mark ? make("p", { className: "notice" }, `Caution: ${mark}${reason && ` (${reason})`}. `, make("a", { href: "#cautions" }, "What to do next")) : "",
      ...decisionsOf(p).map((d) => advised(p, d)),
      neighbours(p, `Who affects ${name}`, "target", incoming, untold(mark) ? "The samples do not tell." : "No one was found."),
      neighbours(p, `Whom ${name} affects`, "source", outgoing, nobody),
      incoming + outgoing ? small(`A curve is the change in the affected player's ${payoff}, while its own action is `, key(BLUE, "low"), ", ", key(INK, "at mid-range"), " or ", key(RED, "high"),
        ", and all others are typical. Sizes are means over the ", edges.slope ? "samples." : "observed range.") : "",
    );
    pictures.forEach((ring) => ring(p));
    status.textContent = "";
  };

  // The choice is kept in the address, so that Back and links work.
  const chosen = () => names.indexOf(new URLSearchParams(location.hash.slice(1)).get("player"));
  const reveal = () => document.getElementById("one").scrollIntoView();
  const choose = (p) => (chosen() === p ? reveal() : (location.hash = linkTo(names[p]).hash));
  const absent = names.length < data.count ? `This page holds the first ${names.length.toLocaleString("en")} players only.` : "No player has this name.";
  const follow = () => {
    const p = chosen();
    if (p >= 0 || !location.hash || !card.firstChild) show(p >= 0 ? p : edges.target[0] ?? 0);
    if (p >= 0 || !location.hash) input.value = names[p] ?? "";
    if (location.hash.startsWith("#player=")) reveal(), (status.textContent = p < 0 ? absent : "");
  };
  const matches = () => names.filter((name) => name.toLowerCase().includes(input.value.trim().toLowerCase()));
  const named = (name) => name.toLowerCase() === input.value.trim().toLowerCase();
  const suggest = () => {
    const found = matches();
    form.querySelector("datalist").replaceChildren(...found.slice(0, 100).map((value) => make("option", { value })));
    status.textContent = found.length ? "" : absent;
  };
  input.onfocus = () => (input.select(), suggest());
  input.oninput = () => {
    suggest();
    if (names.includes(input.value)) show(names.indexOf(input.value));
  };
  input.onchange = form.onsubmit = (event) => {
    event.preventDefault();
    const name = names.includes(input.value) ? input.value : names.find(named) ?? (event.type === "submit" && input.value && matches()[0]);
    if (names.includes(name)) choose(names.indexOf(name));
  };
  document.addEventListener("click", (event) => event.target.hash === location.hash && chosen() >= 0 && reveal());
  addEventListener("hashchange", follow);
  follow();
})();
