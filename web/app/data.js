// Files of the release that this script belongs to, each fetched once.

import { watched } from "./waiting.js";

const fetched = new Map();

export class MissingData extends Error {}

export const urlOf = (path) => new URL(`../${path}`, import.meta.url).href;

async function fetchJson(path) {
  try {
    const response = await fetch(urlOf(path));
    if (!response.ok) throw new Error(response.statusText);
    return await response.json();
  } catch (cause) {
    fetched.delete(path);
    throw new MissingData(path, { cause });
  }
}

export function load(path) {
  if (!fetched.has(path)) fetched.set(path, watched(fetchJson(path)));
  return fetched.get(path);
}

/** A table's rows as objects. Each keeps its file as `source`, for the credit in downloads. */
export function rowsOf(source, sheet = source) {
  return sheet.rows.map((values) => ({
    ...Object.fromEntries(sheet.columns.map((name, index) => [name, values[index]])),
    source,
  }));
}

/** The country's newest month up to the chosen one. Some registers change only once a year. */
export function editionOf(country, month) {
  const edition = country.editions.findLast((each) => !month || each.month <= month);
  return edition && { ...edition, country, folder: `${country.code}/${edition.month}` };
}
