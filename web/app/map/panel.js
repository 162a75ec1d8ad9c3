// One town.

import { load, rowsOf } from "../data.js";
import { h, note } from "../dom.js";
import * as format from "../format.js";
import { holdsBothRevisions } from "../industries.js";
import { dataTable, figure, label } from "../table.js";
import { watched } from "../waiting.js";
import { whereabouts } from "./search.js";

const { count, isNumber, largestFirst, times } = format;
const COLUMNS = [
  label("nace_code", "Code"),
  label("industry", "Industry"),
  figure("active_companies", "Active"),
  figure("active_in_town", "Active in any industry"),
  figure("location_quotient", "Quotient", times, "town too small"),
  label("nace_revision", "NACE revision", "Either"),
];

async function industries(catalog, town) {
  const { folder, month } = town.edition;
  const file = Math.floor(town.place / catalog.towns_a_profile_file);
  const [{ bars }, hubs, profiles] = await Promise.all([
    // Not at the top, so that the first view does without Plot.
    watched(import("../charts.js")),
    load(`${folder}/industry_hubs.json`),
    load(`${folder}/profiles/${file}.json`),
  ]);
  if (hubs.coverage === "excluded") return note(hubs.reason);
  const { unit } = hubs;
  const isMixed = holdsBothRevisions(rowsOf(hubs));
  const nameOf = ({ nace_code: code, nace_revision: revision }) =>
    format.industryName(catalog, code) + (isMixed && revision ? ` (Rev. ${revision})` : "");
  const rows = rowsOf(profiles)
    .filter((row) => row.town === town.place)
    .map((row) => ({ ...row, industry: nameOf(row) }));
  if (!rows.length) return note(`No industry has ${catalog.rounding} or more ${unit} here.`);
  const top = (name, show, among) =>
    among
      .toSorted(largestFirst(name))
      .slice(0, 4)
      .map((row) => ({ label: row.industry, values: [row[name]], text: show(row) }));
  const counted = (row) => count(row.active_companies);
  const quotient = (row) =>
    `${times(row.location_quotient)} (${format.outOf(row.active_companies, row.active_in_town)})`;
  const dense = rows.filter((row) => row.location_quotient > 1);
  const caption = `Industries, ${town.town_name}`;
  return [
    unit !== town.source.unit &&
      note(`Industries count the ${unit} here, wherever their company is registered.`),
    bars(`Largest industries, in ${unit}`, top("active_companies", counted, rows)),
    bars("Most over-represented", top("location_quotient", quotient, dense), [{ style: "s2" }]),
    dataTable({ name: `town-${town.town_id}-${month}`, caption, columns: COLUMNS, rows }),
  ];
}

export async function townPanel(catalog, town, chosenFact, close) {
  const operating = format.share(catalog, town.operating_companies, town.active_companies);
  const facts = [
    [`Active ${town.source.unit}`, count(town.active_companies)],
    [
      "Seem to operate",
      count(town.operating_companies) + (isNumber(operating) ? ` (${format.percent(operating)})` : ""),
    ],
    ["Inhabitants", town.town_population ? count(town.town_population) : "not known"],
    ...(chosenFact ? [chosenFact] : []),
  ];
  return h(
    "section",
    { class: "town", "aria-label": "Town", onkeydown: ({ key }) => key === "Escape" && close() },
    h("button", { class: "quiet close", onclick: close }, "Close"),
    h("h2", { id: "town-name", tabindex: -1 }, town.town_name),
    note(whereabouts(town)),
    note(`Snapshot of ${format.dated(town.edition)}`),
    h("dl", {}, facts.map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value)))),
    await industries(catalog, town),
  );
}
