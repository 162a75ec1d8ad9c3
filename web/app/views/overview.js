// Every country's newest data side by side: its age, what it lacks and how full its fields are.

import { card } from "../cards.js";
import { editionOf, load, rowsOf } from "../data.js";
import { h, note } from "../dom.js";
import { count, day, fieldName, isNumber, outOf, percent, UNKNOWN } from "../format.js";
import { coded, downloadButton, figure, label, table } from "../table.js";

const DAY_MS = 86_400_000;
const STATUS_COLUMNS = [
  label("country", "Country"),
  coded("data_date", "Data as of", day),
  figure("age_days", "Age in days"),
  {
    ...coded("is_overdue", "Overdue", (is) => (is ? h("mark", {}, "Overdue") : "No")),
    missing: "No date is expected",
  },
  figure("stale_after_days", "Days allowed", count, ""),
  label("missing_side_files", "Missing side files", "None"),
];
const FIELD_COLUMNS = ["field", "filled", "companies", "share", "reason"].map((name) => ({ name }));

/** By the reader's clock, since the site may have been published long ago. */
function status({ country, source }) {
  const age = Math.max(0, Math.floor((Date.now() - Date.parse(source.as_of)) / DAY_MS));
  const allowed = country.stale_after_days;
  const missing = source.missing_side_files.map((side) => `${side.source}: ${side.title}`);
  return {
    source,
    country: country.name,
    data_date: source.as_of,
    age_days: age,
    is_overdue: allowed && age > allowed,
    stale_after_days: allowed,
    missing_side_files: missing.join("; ") || null,
    ...source.placed,
  };
}

function placedShare({ share, placed, domestic, source }) {
  const counts = `${outOf(placed, domestic)} ${source.unit}`;
  return isNumber(share) ? `${percent(share)} (${counts})` : counts;
}

function statuses(parts) {
  const rows = parts.map(status);
  const placed = rows.map((row) => ({
    ...row,
    said: row.source.placed && placedShare(row),
  }));
  const caption = "Age and side files of each country";
  const columns = [...STATUS_COLUMNS, { name: "placed" }, { name: "domestic" }];
  const shown = [...STATUS_COLUMNS, label("said", "Placed", UNKNOWN)];
  return [
    h("div", { class: "statuses" }, table(shown, placed, caption)),
    note("Placed is a share of all that are active and not abroad, with an address or without."),
    downloadButton({ name: "data_status", caption, columns, rows }),
  ];
}

function filledCell(row) {
  const title = [outOf(row.filled, row.companies), row.reason].filter(Boolean).join(". ");
  const text = isNumber(row.share) ? percent(row.share) : count(row.filled);
  return h("span", { title, class: row.reason && "unusable" }, text);
}

function fields(parts) {
  const each = parts.map(({ source }) => rowsOf(source, source.fields));
  if (!each.flat().length) return note("How full the fields are was not recorded for these months.");
  const rows = [...Map.groupBy(each.flat(), (row) => row.field)].map(([field, alike]) => ({
    field,
    ...Object.fromEntries(alike.map((row) => [row.source.country_code, row])),
  }));
  const columns = parts.map(({ country, source }, index) => {
    const base = each[index].length > 0 && `of ${count(each[index][0].companies)} ${source.unit}`;
    return figure(country.code, [country.name, h("small", {}, base)], filledCell, "not recorded");
  });
  const caption = "Filled share of each field";
  return [
    h("h3", {}, caption),
    table([coded("field", "Field", fieldName), ...columns], rows, caption),
    note("Closed units count too. A pale share is of no use, and the country's own table says why."),
    downloadButton({ name: "field_coverage", caption, columns: FIELD_COLUMNS, rows: each.flat() }),
  ];
}

export async function overview({ countries }) {
  const byName = countries.toSorted((a, b) => a.name.localeCompare(b.name));
  const loading = byName
    .filter((country) => country.editions.length)
    .map(async (country) => ({
      country,
      source: await load(`${editionOf(country).folder}/quality.json`),
    }));
  const parts = await Promise.all(loading);
  const absent = byName.filter((country) => !country.editions.length).map(({ name }) => name);
  return card("The newest data of every country", [
    statuses(parts),
    absent.length > 0 && note(`Nothing is published for ${absent.join(", ")}.`),
    fields(parts),
  ]);
}
