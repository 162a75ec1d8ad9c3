// A division can mean one thing in NACE Rev. 2 and another in Rev. 2.1. Each has rows of its own.

import { load, rowsOf } from "./data.js";
import { h } from "./dom.js";
import { count, largestFirst } from "./format.js";
import { address, goTo } from "./state.js";

/** The national rows of an industry: that of the wanted revision first, or else the larger. */
export function revisionsOf(national, industry, wanted) {
  return national
    .filter((row) => row.nace_code === industry)
    .sort(largestFirst("active_companies"))
    .sort((a, b) => (b.nace_revision === wanted) - (a.nace_revision === wanted));
}

/** The towns' figures behind a national row. */
export async function figuresOf(edition, { nace_code, nace_revision, has_towns }) {
  if (!has_towns) return [];
  const source = await load(`${edition.folder}/industries/${nace_code}.json`);
  return rowsOf(source).filter((row) => row.nace_revision === nace_revision);
}

export const holdsBothRevisions = (national) =>
  new Set(national.map((row) => row.nace_revision).filter(Boolean)).size > 1;

export function revisionRemark([own, other]) {
  if (!own.nace_revision) return [];
  if (!other) return [`Coded in NACE Rev. ${own.nace_revision}. `];
  const changes = { revision: other.nace_revision };
  return [
    `Only those coded in NACE Rev. ${own.nace_revision}, since the division differs between ` +
      "revisions. ",
    h(
      "a",
      { href: address(changes), onclick: goTo(changes) },
      `See the ${count(other.active_companies)} in Rev. ${other.nace_revision}`,
    ),
    ". ",
  ];
}
