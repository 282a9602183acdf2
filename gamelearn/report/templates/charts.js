// Numbers as words, and the small charts of a player's card.
const BLUE = "#0072b2", RED = "#d55e00", GREEN = "#009e73", INK = "#1f2328";

const figures = (value, digits = 3) => {
  const extreme = value !== 0 && (Math.abs(value) < 1e-5 || Math.abs(value) >= 1e12);
  const options = { maximumSignificantDigits: digits, notation: extreme ? "scientific" : "standard" };
  return (value + 0).toLocaleString("en", options).replace("-", "−").replace("E", "e");
};

// To as many digits as it takes to place a value within a range.
const within = (value, [low, high], digits = 3) => {
  const more = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(high - low || Math.abs(value)));
  return !value || digits + more < 1 ? "0" : figures(value, Math.min(digits + more, 15));
};

const shape = (tag, attributes, ...children) => {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
};

// Curves at even steps between the two `ends`, which are texts. A mark is an upright line at a share of that way.
// A curve may have a `band`: two more curves, between which it is shaded.
const chart = (curves, ends, name, { height = 56, unit = "", marks = [] } = {}) => {
  const all = curves.flatMap((curve) => [curve.values, ...curve.band ?? []].flat()), span = [Math.min(...all), Math.max(...all)];
  const x = (share) => 56 + 190 * share, y = (value) => 6 + height * (span[1] - value) / (span[1] - span[0] || 1);
  const text = (left, top, anchor, words) => shape("text", { x: left, y: top, "text-anchor": anchor }, words);
  const line = (points, stroke, dashes = "") => shape("polyline", { points, stroke, "stroke-dasharray": dashes });
  const trace = (values) => values.map((value, k) => [x(k / (values.length - 1)), y(value)]);
  const floor = height + 10, short = [...name].length > 22 ? `${[...name].slice(0, 8).join("")}…${[...name].slice(-13).join("")}` : name;
  return shape(
    "svg", { class: "chart", viewBox: `0 0 250 ${height + 26}`, role: "img", "aria-label": `Curve along ${name}` },
    line([x(0), 4, x(0), floor, x(1), floor], "#c5cad1"),
    ...marks.filter(({ share }) => share > -0.02 && share < 1.02).map(({ share, color }) => line([x(share), 4, x(share), floor], color, "2 2")),
    ...curves.filter(({ band }) => band?.length).map(({ band, color }) => shape("polygon", { points: [...trace(band[0]), ...trace(band[1]).reverse()], fill: color, opacity: 0.16 })),
    ...curves.map(({ values, color, dashes }) => line(trace(values), color, dashes)),
    ...span.map((value) => text(52, y(value) + 4, "end", within(value, span, 2) + unit)),
    text(x(0), floor + 13, "start", ends[0]),
    text(x(0.5), floor + 13, "middle", short),
    text(x(1), floor + 13, "end", ends[1]),
  );
};
