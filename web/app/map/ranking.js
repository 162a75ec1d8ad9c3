// The leading towns as a list, which is also the way into the map by keyboard.

import { downloadCsv } from "../csv.js";
import { urlOf } from "../data.js";
import { empty, h, note } from "../dom.js";
import { anyOf, isNumber, outOf } from "../format.js";
import { address } from "../state.js";
import { editionsOf, withNames } from "./towns.js";

const LISTED = 10;
const PLACE = ["town_id", "town_name", "region", "latitude", "longitude"];
const COUNTS = ["active_companies", "operating_companies"];
const OF_INDUSTRY = [
  "location_quotient",
  "operating_location_quotient",
  "per_1000_inhabitants",
  "active_in_town",
  "operating_in_town",
  "town_population",
  "nace_revision",
];

const nameAll = (rows) => Promise.all([...new Set(rows.map((row) => row.town.edition))].map(withNames));

/** By the rows' own months, which can lie before the chosen one. */
function fileName(country, industry, rows) {
  const months = [...new Set(rows.map(({ town }) => town.edition.month))].sort();
  const period = [...new Set([months[0], months.at(-1)])].join("-to-");
  const revision = country && rows[0].figures.nace_revision;
  return ["towns", country?.code, industry, revision && `rev_${revision}`, period].filter(Boolean);
}

function downloads(context, { industry }, rows) {
  const status = h("p", { class: "note", role: "status" });
  async function onclick() {
    try {
      await nameAll(rows);
    } catch {
      status.textContent = "The towns' names could not be loaded. Reload the page.";
      return;
    }
    const name = fileName(context.country, industry, rows);
    const columns = [...PLACE, ...COUNTS, ...(industry ? OF_INDUSTRY : [])];
    downloadCsv(name.join("-"), columns, rows.map(({ town, figures }) => ({ ...town, ...figures })));
  }
  const [edition] = editionsOf(context);
  const hasGeoJson = !industry && edition?.month === context.country?.editions.at(-1).month;
  const prefix = context.catalog.synthetic ? "synthetic-" : "";
  const geoJson = {
    href: urlOf(`${edition.folder}/towns.geojson`),
    download: `${prefix}towns-${edition.country.code}-${edition.month}.geojson`,
  };
  return [
    h(
      "p",
      { class: "downloads" },
      h("button", { class: "quiet", onclick }, "Download CSV"),
      hasGeoJson && h("a", geoJson, "GeoJSON"),
    ),
    status,
  ];
}

export async function ranking(context, choice, rows, choose) {
  const { ranked, format, subject } = choice;
  const leaders = rows
    .filter(({ figures }) => isNumber(figures[ranked]))
    .sort((a, b) => b.figures[ranked] - a.figures[ranked])
    .slice(0, LISTED);
  await nameAll(leaders.filter(({ town }) => !town.town_name));
  const units = [...new Set(leaders.map(({ figures }) => figures.source.unit))].sort();
  const item = ({ town, figures }) => {
    const unit = units.length > 1 ? ` ${figures.source.unit}` : "";
    const counts = outOf(figures[choice.counted], figures[choice.inTown]);
    const bar = h("span", { class: "share" });
    bar.style.width = `${(100 * figures[ranked]) / (leaders[0].figures[ranked] || 1)}%`;
    return h(
      "li",
      {},
      h(
        "button",
        { id: `leader-${town.edition.country.code}-${town.place}`, onclick: () => choose(town) },
        h("span", { class: "name" }, town.town_name, " ", h("small", {}, town.edition.country.code)),
        h(
          "span",
          { class: "figure" },
          // A handful of companies can give a large quotient.
          choice.isQuotient && h("small", {}, `(${counts}${unit}) `),
          format(figures[ranked]),
          !choice.isQuotient && unit && h("small", {}, unit),
        ),
        bar,
      ),
    );
  };
  const explained = address({ view: "operating" });
  const counted = anyOf(units) || "companies";
  const basis = choice.isOperating ? "operating" : "registered";
  return h(
    "section",
    { class: "ranking", "aria-label": "Leading towns" },
    h("h2", {}, choice.isQuotient ? "Most concentrated" : `Most ${counted}`),
    note(`${subject}, ${basis} ${counted}`),
    choice.isOperating &&
      note("Registers give different signals. ", h("a", { href: explained }, "See which")),
    leaders.length ? h("ol", {}, leaders.map(item)) : empty("No town has a figure to rank."),
    rows.length > 0 && downloads(context, choice, rows),
  );
}
