import { industryOptions, select, toggle } from "../controls.js";
import { editionOf, load } from "../data.js";
import { h, note, replace } from "../dom.js";
import { go } from "../state.js";
import { baseMap, Camera } from "./base.js";
import { Dots } from "./dots.js";
import { townPanel } from "./panel.js";
import { ranking } from "./ranking.js";
import { townSearch } from "./search.js";
import { choiceOf, describe, dotsOf, key } from "./symbols.js";
import { showTip } from "./tip.js";
import { chosenTowns, withNames } from "./towns.js";

const FEATURED_INDUSTRY = "03";
const BASES = [
  ["registered", "Registered"],
  ["operating", "Operating"],
];
const MEASURES = [
  ["count", "Count"],
  ["quotient", "Location quotient"],
];

// Leaflet's map is made once, and outlives visits to other views.
const canvas = h("div", { class: "canvas", role: "group", "aria-label": "Map of towns" });
const tip = h("div", { class: "tip", hidden: true });
const mapKey = h("div", { class: "map-key" });
const details = h("div");
const failure = h("div");
const search = townSearch(() => shown, (town) => choose(town, ""));
const page = h(
  "div",
  { class: "atlas" },
  h("div", { class: "map" }, canvas, mapKey, tip),
  h("div", { class: "side" }, search, failure, details),
);
let shown, parts, openTown, wantsFocus;

export const title = "Where companies are";

export const lead = () => "Active companies or their sites in the public registers, by town.";

export function controls(context) {
  const { industry, isOperating, isQuotient } = choiceOf(context);
  const industries = [["", "All industries"], ...industryOptions(context.catalog)];
  // A quotient is always of one industry.
  const withIndustry = (measure) =>
    measure === "quotient" ? { industry: industry ?? FEATURED_INDUSTRY } : {};
  return [
    select("industry", "Industry", industries, industry),
    toggle("basis", "Companies", BASES, isOperating ? "operating" : "registered"),
    toggle("measure", "Show", MEASURES, isQuotient ? "quotient" : "count", withIndustry),
  ];
}

export function render(context) {
  shown = context;
  return page;
}

/** An empty position lets the map go to the town. */
async function choose(town, at) {
  const context = shown;
  try {
    await withNames(town.edition);
  } catch {
    const said = "That town's details could not be loaded. Choose it again, or reload the page.";
    replace(failure, h("p", { class: "problem", role: "alert" }, said));
    failure.scrollIntoView({ block: "nearest" });
    return;
  }
  if (!context.isCurrent()) return;
  wantsFocus = true;
  go({ town: town.town_id, at, country: context.country && town.edition.country.code });
}

function close() {
  go({ town: "", at: parts.camera.position });
  search.querySelector("input").focus();
}

function setUp(catalog, outlines) {
  const { map, restyle } = baseMap(canvas, catalog, outlines);
  const [dots, camera] = [new Dots(map), new Camera(map)];
  let pointedAt;
  map.on("mousemove", async ({ layerPoint, originalEvent }) => {
    const dot = (pointedAt = dots.at(layerPoint));
    canvas.classList.toggle("pointing", Boolean(dot));
    if (dot && !dot.town.town_name) await withNames(dot.town.edition).catch(console.error);
    if (dot !== pointedAt) return;
    const text = dot && `${dot.town.town_name ?? ""}\n${describe(dot.figures, choiceOf(shown))}`;
    showTip(tip, text, originalEvent);
  });
  map.on("mouseout movestart", () => showTip(tip, (pointedAt = null)));
  map.on("click", ({ layerPoint }) => {
    const dot = dots.at(layerPoint);
    if (dot) choose(dot.town, camera.position);
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    restyle();
    dots.draw();
  });
  return { dots, camera };
}

async function chosenTown({ catalog, state, month }) {
  const country = catalog.countries.find(({ code }) => state.town?.startsWith(code));
  const edition = country && editionOf(country, month);
  return edition && (await withNames(edition)).find((town) => town.town_id === state.town);
}

export async function update(context) {
  const { catalog, state } = context;
  const choice = choiceOf(context);
  const [outlines, { rows, gaps }, town] = await Promise.all([
    load("outlines.json"),
    chosenTowns(context, choice),
    chosenTown(context),
  ]);
  const own = choice.industry && rows.find((row) => row.town === town);
  const side = town
    ? await townPanel(catalog, town, own && [choice.subject, describe(own.figures, choice)], close)
    : await ranking(context, choice, rows, (leader) => choose(leader, ""));
  if (!context.isCurrent()) return;
  parts ??= setUp(catalog, outlines);
  parts.camera.look(context, town);
  parts.dots.show(dotsOf(rows, choice), town);
  replace(failure);
  replace(mapKey, key(catalog, choice));
  replace(
    details,
    state.town && !town && note("This link's town has no active companies in this month."),
    side,
    gaps.length > 0 && h("ul", { class: "gaps" }, gaps.map((gap) => h("li", {}, gap))),
  );
  if (wantsFocus) document.getElementById("town-name")?.focus({ preventScroll: true });
  // On a phone the panel lies under the map.
  if (town && (wantsFocus || town.town_id !== openTown)) {
    side.querySelector("dl").scrollIntoView({ block: "nearest" });
  }
  [openTown, wantsFocus] = [town?.town_id, false];
}
