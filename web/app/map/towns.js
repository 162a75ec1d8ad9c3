// The towns that a choice of country, month and industry puts on the map.

import { editionOf, load, rowsOf } from "../data.js";
import { dated } from "../format.js";
import { figuresOf, revisionRemark, revisionsOf } from "../industries.js";

const decoded = new WeakMap();

/** Every town of a country's month. Most have no name until `withNames` has fetched them. */
export async function allTowns(edition) {
  const source = await load(`${edition.folder}/points.json`);
  if (!decoded.has(source)) {
    let [north, east] = [0, 0];
    const towns = source.active_companies.map((active_companies, place) => ({
      source,
      edition,
      place,
      latitude: (north += source.latitude_steps[place]) / source.points_a_degree,
      longitude: (east += source.longitude_steps[place]) / source.points_a_degree,
      town_name: source.largest[place],
      active_companies,
      operating_companies: source.operating_companies[place],
    }));
    decoded.set(source, towns);
  }
  return decoded.get(source);
}

export async function withNames(edition) {
  const [towns, names] = await Promise.all([allTowns(edition), load(`${edition.folder}/towns.json`)]);
  if (towns.length && !towns[0].town_id) {
    for (const town of towns) {
      town.town_id = names.town_id[town.place];
      town.town_name = names.town_name[town.place] ?? "Unnamed town";
      town.region = names.region[town.place];
      town.town_population = names.town_population[town.place];
    }
  }
  return towns;
}

export const editionsOf = ({ countries, month }) =>
  countries.map((country) => editionOf(country, month)).filter(Boolean);

async function ofIndustry(edition, { industry, revision }) {
  const source = await load(`${edition.folder}/industry_hubs.json`);
  if (source.coverage === "excluded") return { rows: [], remarks: [source.reason] };
  const revisions = revisionsOf(rowsOf(source), industry, revision);
  const [towns, figures] = await Promise.all([
    allTowns(edition),
    revisions.length ? figuresOf(edition, revisions[0]) : [],
  ]);
  return {
    rows: figures.map((row) => ({ town: towns[row.town], figures: row })),
    remarks: [
      !figures.length && "No town has enough of this industry to show. ",
      revisions.length > 0 && revisionRemark(revisions),
    ],
  };
}

async function ofAllIndustries(edition) {
  const rows = (await allTowns(edition)).map((town) => ({ town, figures: town }));
  return { rows, remarks: [!rows.length && "No town can be shown: too few companies have a place."] };
}

async function ofCountry(country, month, choice) {
  const edition = editionOf(country, month);
  if (!edition) return { rows: [], remarks: ["No snapshot is published for this month."] };
  const { rows, remarks } = await (choice.industry ? ofIndustry : ofAllIndustries)(edition, choice);
  if (!rows.length) return { rows, remarks };
  const { operating_companies: operating, source } = rows[0].figures;
  if (choice.isOperating && operating === null) {
    const { reason } = await load(`${edition.folder}/operating_companies.json`);
    return { rows: [], remarks: [`Which ${source.unit} operate is not known. ${reason}`] };
  }
  const isOlder = edition.month !== month || edition.as_of !== edition.snapshot_date;
  return {
    rows,
    remarks: [
      source.unit !== "companies" && `Counts ${source.unit}, not companies. `,
      remarks,
      isOlder && `Snapshot of ${dated(edition)}.`,
    ],
  };
}

/** `rows` of a town and its figures, and `gaps`, which say why a country has none, or differs. */
export async function chosenTowns({ countries, month }, choice) {
  const found = await Promise.all(countries.map((country) => ofCountry(country, month, choice)));
  return {
    rows: found.flatMap(({ rows }) => rows),
    gaps: countries.flatMap((country, index) => {
      const said = found[index].remarks.flat(Infinity).filter(Boolean);
      return said.length ? [[`${country.name}: `, ...said]] : [];
    }),
  };
}
