// A figure is a number, a text when it is withheld, or null when it is not known.

export const UNKNOWN = "not known";
export const TOO_FEW = "too few";

export const isNumber = (figure) => typeof figure === "number";
export const size = (figure) => (isNumber(figure) ? figure : 0);
export const largestFirst = (name) => (a, b) => size(b[name]) - size(a[name]);

/** As `Disclosure.share`, for the shares that no file holds. */
export function share(catalog, part, whole) {
  if (part === null || !whole) return null;
  if (!isNumber(part) || !isNumber(whole)) return "withheld";
  return whole < catalog.smallest_base ? TOO_FEW : Math.min(part / whole, 1);
}

function formatter(options) {
  const { format } = new Intl.NumberFormat("en-GB", options);
  return (figure) => (isNumber(figure) ? format(figure) : (figure ?? UNKNOWN));
}

export const count = formatter({});
export const brief = formatter({ notation: "compact" });
export const decimal = formatter({ maximumSignificantDigits: 2 });
export const times = (figure) => decimal(figure) + (isNumber(figure) ? "×" : "");

const roughly = formatter({ style: "percent", maximumSignificantDigits: 2 });
const closely = formatter({ style: "percent", maximumFractionDigits: 1 });
export const percent = (figure) => (figure > 0.95 ? closely : roughly)(figure);

export const outOf = (part, whole) => (part === null ? UNKNOWN : `${count(part)} of ${count(whole)}`);

/** A share beside its counts, or the counts alone where they give none. */
export const shareOf = (rate, part, whole) =>
  isNumber(rate) ? `${percent(rate)} (${outOf(part, whole)})` : outOf(part, whole);

const dates = (options) => {
  const { format } = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
  return (iso) => format(new Date(iso));
};
export const day = dates({ day: "numeric", month: "long", year: "numeric" });
export const shortMonth = dates({ month: "short", year: "numeric" });
export const month = dates({ month: "long", year: "numeric" });

export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const anyOf = (names) => new Intl.ListFormat("en-GB", { type: "disjunction" }).format(names);

/** A file of many years is as old as its last one. */
export const dated = ({ snapshot_date, as_of }) =>
  day(snapshot_date) + (as_of === snapshot_date ? "" : `, with data as of ${day(as_of)}`);

const FIELDS = {
  business_id: "Id",
  legal_entity_id: "Legal entity's id",
  legal_entity_status: "Legal entity's status",
  company_name: "Name",
  is_head_office: "Whether a head office",
  is_natural_person: "Whether a natural person",
  is_opted_out: "Whether opted out",
  is_dormant: "Whether dormant",
  is_facing_strike_off: "Whether facing strike-off",
  is_foreign_address: "Whether abroad",
  legal_form_raw: "Legal form, as written",
  status_raw: "Status, as written",
  nace_code: "NACE code",
  nace_revision: "NACE revision",
  nace_section: "NACE section",
  employees_min: "Headcount, low",
  employees_max: "Headcount, high",
  vat_number: "VAT number",
  address_line: "Street address",
  address_country: "Country, if abroad",
  postal_code: "Postcode",
  city: "Town, as written",
  geo_precision: "Position",
  town_id: "Town on the map",
};
export const fieldName = (field) => FIELDS[field] ?? words(field);

/** A guard's name may start with a side file's, and end with a field's. */
export function ruleName(rule) {
  const [, side, name, field] = rule.match(/^(?:([^:]+):)?([^.]+)(?:\.(.+))?$/);
  return words(name) + (field ? `: ${fieldName(field)}` : "") + (side ? ` (side file ${side})` : "");
}

export function sectionName(catalog, code) {
  return code === "all" ? "All sections" : (catalog.sections[code] ?? "No section given");
}

export function industryName(catalog, code) {
  return catalog.industries.find(([known]) => known === code)?.[1] ?? `Division ${code}`;
}
