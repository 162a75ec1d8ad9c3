// The site's three kinds of chart, drawn by Observable Plot.

import "../libraries/d3/d3.min.js";
import "../libraries/plot/plot.umd.min.js";
import { h, legend, replace } from "./dom.js";
import { brief, count, percent, size } from "./format.js";

const { Plot, d3 } = globalThis;

const NARROW = 480;
const WIDEST_COLUMN = 44;
const UPRIGHT = { height: 262, marginLeft: 44, marginTop: 10, marginBottom: 26, marginRight: 14 };
const AXIS = { tickSize: 0, tickPadding: 8, fill: "var(--muted)", fontSize: 12, label: null };
const TIP = { title: "tip", fill: "var(--ink)", stroke: "none", lineHeight: 1.3, lineWidth: 17 };

const colour = ({ style }) => `var(--${style})`;
const verticalAxis = (tickFormat) => [
  Plot.gridY({ ticks: 5, stroke: "var(--rule)", strokeOpacity: 1 }),
  Plot.axisY({ ...AXIS, ticks: 5, tickFormat }),
];

// Plot only estimates the width of text, and cuts too late in a wide font.
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `13px ${getComputedStyle(document.body).fontFamily}`;
const widthOf = (text) => ruler.measureText(text).width;

function shorten(text, room) {
  const letters = [...text];
  const share = room / widthOf(text);
  return share >= 1 ? text : `${letters.slice(0, letters.length * share - 2).join("")}…`;
}

/** `options(width)` gives Plot's options. It runs at the real width, so text keeps its size. */
function chart(title, series, options) {
  const holder = h("div", { class: "plot" });
  let drawn;
  new ResizeObserver(([{ contentRect }]) => {
    const width = Math.floor(contentRect.width);
    if (!width || width === drawn) return;
    drawn = width;
    requestAnimationFrame(() => {
      const svg = Plot.plot({ width, ariaLabel: title, ...options(width) });
      // The security policy allows no inline style sheet. charts.css takes its place.
      svg.querySelector("style").remove();
      svg.setAttribute("role", "img");
      replace(holder, svg);
    });
  }).observe(holder);
  return h("figure", {}, h("figcaption", {}, title), series.length > 1 && legend(series), holder);
}

/**
 * Each row has a `label`, one of `values` for each series, which stack, and a `text`.
 * Charts that are compared with each other are given the same `full` length.
 */
export function bars(title, given, series = [{ style: "s1" }], full = 0) {
  if (!given.length) return null;
  // Two rows may have one label.
  const rows = given.map((row, place) => ({
    ...row,
    place,
    total: d3.sum(row.values, size),
    tip: `${row.label}\n${row.tip ?? row.text}`,
  }));
  const segments = rows.flatMap(({ place, values }) =>
    values.map((value, n) => ({ place, length: size(value), fill: colour(series[n]) })),
  );
  const [drawn, absent] = [rows.filter((row) => row.total), rows.filter((row) => !row.total)];
  return chart(title, series, (width) => {
    // On a phone the label goes above its bar.
    const isNarrow = width < NARROW;
    const labels = d3.max(rows, (row) => widthOf(row.label));
    const marginLeft = isNarrow ? 0 : Math.min(Math.max(labels + 14, 190), width * 0.42);
    const [pitch, dy] = isNarrow ? [41, 8] : [25, 0];
    const label = isNarrow
      ? { dy: -11, textAnchor: "start", text: (row) => shorten(row.label, width) }
      : { dx: -10, textAnchor: "end", text: (row) => shorten(row.label, marginLeft - 12) };
    const value = { x: "total", y: "place", text: "text", textAnchor: "start", dy };
    const marginRight = Math.max(50, ...drawn.map((row) => widthOf(row.text))) + 8;
    // Centred on the whole chart, so that it is not cut off at a phone's edge.
    const tip = { y: "place", anchor: "bottom", dx: isNarrow ? marginRight / 2 : 0, dy: -8 };
    const inset = (pitch - 17) / 2;
    const bar = { x: "length", y: "place", fill: "fill", insetTop: inset, insetBottom: inset, dy };
    return {
      height: rows.length * pitch,
      margin: 0,
      marginLeft,
      marginRight,
      x: { axis: null, domain: [0, Math.max(full, ...rows.map((row) => row.total)) || 1] },
      y: { axis: null, type: "band", padding: 0, domain: d3.range(rows.length) },
      marks: [
        Plot.barX(segments, { ...bar, filter: "length" }),
        Plot.text(rows, { x: 0, y: "place", ...label }),
        Plot.text(drawn, { ...value, dx: 6, fontVariant: "tabular-nums" }),
        Plot.text(absent, { ...value, fill: "var(--muted)", fontStyle: "italic", fontSize: 12 }),
        Plot.tip(rows, Plot.pointerY({ ...TIP, ...tip })),
      ],
    };
  });
}

const isWithheld = (value) => typeof value === "string";

export const ringNote = (groups) =>
  groups.some(({ values }) => values.some(isWithheld)) && "A ring is a withheld count.";

/**
 * Each group has a `label` and one of `values` for each series. A `caveat` fades it, and a
 * `remark` is only in its tip. A null takes no room, and reads as the series' `missing`.
 */
export function columns(title, given, series) {
  const groups = given.map(({ label, values, caveat, remark }, place) => {
    const all = values.map((value, n) => ({ ...series[n], value, opacity: caveat ? 0.42 : 1 }));
    const said = all.map(({ title, value, missing }) => `${title}: ${count(value ?? missing)}`);
    return {
      place,
      known: all.filter(({ value }) => value !== null),
      top: Math.max(0, ...values.map(size)),
      tip: [label, ...said, caveat, remark].filter(Boolean).join("\n"),
    };
  });
  return chart(title, series, (width) => {
    const pitch = (width - UPRIGHT.marginLeft - UPRIGHT.marginRight) / groups.length;
    const cells = groups.flatMap(({ place, known }) => {
      const thickness = Math.min(0.8 / known.length, WIDEST_COLUMN / pitch);
      const edge = (n) => place + (n - known.length / 2) * thickness;
      return known.map((cell, n) => ({ ...cell, x1: edge(n), x: edge(n + 0.5), x2: edge(n + 1) }));
    });
    const every = Math.ceil((widthOf(String(given[0].label)) + 12) / pitch);
    const ticks = d3.range(groups.length - 1, -1, -every);
    const column = { x1: "x1", x2: "x2", y: "value", fill: colour, opacity: "opacity" };
    const pointed = (options) => Plot.pointerX({ x: "place", maxRadius: pitch, ...options });
    return {
      ...UPRIGHT,
      x: { domain: [-0.5, groups.length - 0.5] },
      y: { domain: [0, Math.max(5, ...groups.map((group) => group.top))], nice: 5 },
      opacity: { type: "identity" },
      marks: [
        verticalAxis(brief),
        Plot.axisX(ticks, { ...AXIS, tickFormat: (place) => String(given[place].label) }),
        Plot.ruleX(groups, pointed({ strokeWidth: pitch, strokeOpacity: 0.07 })),
        Plot.rectY(cells.filter(({ value }) => !isWithheld(value)), column),
        Plot.dot(
          cells.filter(({ value }) => isWithheld(value)),
          { x: "x", y: 0, dy: -4, r: 2, stroke: "var(--muted)", strokeWidth: 1 },
        ),
        Plot.tip(groups, pointed({ ...TIP, y: "top" })),
      ],
    };
  });
}

/** Shares from 0 to 1. Each curve has a `style`, and `points` of `x`, `y` and `tip`. */
export function curves(title, lines, series) {
  const points = lines.flatMap((line) => line.points);
  const last = Math.max(1, ...points.map((point) => point.x));
  const at = { x: "x", y: "y" };
  const curve = (line) =>
    line.isChosen
      ? [
          Plot.line(line.points, { ...at, stroke: colour(line), strokeWidth: 2.5 }),
          Plot.dot(line.points, { ...at, fill: colour(line), r: 3.5 }),
        ]
      : Plot.line(line.points, { ...at, stroke: colour(line), strokeWidth: 1, opacity: 0.55 });
  return chart(title, series, () => ({
    ...UPRIGHT,
    x: { domain: [0, last] },
    y: { domain: [0, 1] },
    marks: [
      verticalAxis(percent),
      Plot.axisX(d3.range(last + 1), { ...AXIS, tickFormat: String }),
      lines.map(curve),
      Plot.tip(points.filter((point) => point.tip), Plot.pointer({ ...TIP, ...at })),
    ],
  }));
}
