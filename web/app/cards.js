// An insight is one card a country: the chart, with its coverage and credit beside it.

import { editionOf, load, rowsOf } from "./data.js";
import { empty, h } from "./dom.js";
import { dated, month, words } from "./format.js";

const COVERAGE = { included: "Included", partly: "Partly covered", excluded: "Not covered" };

export function card(title, body, source, isBrief = false) {
  const aside = source && [
    source.coverage && [
      h("p", { class: `badge ${source.coverage}` }, COVERAGE[source.coverage]),
      source.coverage !== "excluded" && h("p", {}, source.reason),
    ],
    !isBrief &&
      h("p", { class: "credit" }, `Snapshot of ${dated(source)}. ${source.credit}.`),
  ];
  return h(
    "section",
    { class: isBrief ? "card brief" : aside ? "card" : "card wide", "aria-label": title },
    h("div", { class: "body" }, h("h2", {}, title), body),
    aside && h("div", { class: "coverage" }, aside),
  );
}

export function noSnapshot(country, chosenMonth) {
  const when = country.editions.length ? ` up to ${month(chosenMonth)}` : "";
  return empty(`No snapshot of this register has been published${when}.`);
}

/** Each chosen country's file of this name. Those with nothing to show come last. */
export async function loadEach(context, name) {
  const each = context.countries.map(async (country) => {
    const edition = editionOf(country, context.month);
    const source = edition && (await load(`${edition.folder}/${name}.json`));
    const isCovered = Boolean(source) && source.coverage !== "excluded";
    const rows = source?.rows ? rowsOf(source) : [];
    return { country, edition, source, unit: source?.unit, isCovered, rows };
  });
  return (await Promise.all(each)).sort((a, b) => b.isCovered - a.isCovered);
}

export function cards(context, parts, draw) {
  return Promise.all(
    parts.map(async (part) => {
      const { country, edition, source, isCovered } = part;
      if (!edition) return card(country.name, noSnapshot(country, context.month), null, true);
      if (!isCovered) return card(country.name, empty(source.reason), source, true);
      // Whatever chooses a table's rows is in its file's name.
      const naming = (name, ...choices) => ({
        name: [name, ...choices, country.code, edition.month].filter(Boolean).join("-"),
        caption: `${words(name)}, ${country.name}`,
      });
      return card(country.name, await draw({ ...part, naming }), source);
    }),
  );
}

export const finding = (...text) => h("p", { class: "finding" }, ...text);
export const strong = (text) => h("strong", {}, text);
export const tooFewForShare = (catalog) =>
  ` That is too few to give a share, which takes ${catalog.smallest_base}.`;
export const tooFew = (catalog) =>
  empty(`Too few to show: counts under ${catalog.rounding} are withheld.`);
