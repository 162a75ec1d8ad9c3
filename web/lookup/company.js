import { empty, h, note, replace } from "../app/dom.js";
import { anyOf, count, day, words } from "../app/format.js";
import { coded, label, table } from "../app/table.js";
import { filled, get, urlOf } from "./api.js";
import * as parts from "./parts.js";

const NEIGHBOURS_SHOWN = 50;

function headcount({ employees_min: least, employees_max: most }) {
  if (least === null) return null;
  return least === most ? count(least) : `${count(least)} ${most === null ? "or more" : `to ${count(most)}`}`;
}

function facts({ company: c, former_names, status_meaning, ownership }) {
  const isSite = c.legal_entity_id && c.legal_entity_id !== c.business_id;
  const known = {
    Number: parts.idOf(c),
    Site: isSite && c.business_id,
    Status: status_meaning,
    "Legal form": parts.joined(c.legal_form && words(c.legal_form), c.legal_form_raw),
    Registered: c.registration_date && day(c.registration_date),
    Closed: c.closure_date && day(c.closure_date),
    Activity: c.nace_code ? `${c.nace_code} in NACE revision ${c.nace_revision}` : c.activity_code,
    Employees: headcount(c),
    "VAT number": c.vat_number,
    LEI: ownership && parts.joined(ownership.lei, ownership.lei_status && words(ownership.lei_status.toLowerCase())),
    "Former names": former_names.join("\n"),
    "Other names": c.other_names,
  };
  const pairs = Object.entries(known).filter(([, value]) => value);
  return parts.panel("Facts", h("dl", { class: "facts" }, pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])));
}

const flags = (answer) =>
  parts.panel(
    "Flags",
    answer.flags.length
      ? h("ul", { class: "flags" }, answer.flags.map(({ name, reason }) => h("li", {}, h("mark", {}, words(name)), " ", reason)))
      : h("p", {}, "No flag is raised."),
    answer.not_checked.length > 0 && note(`The lake cannot tell: ${anyOf(answer.not_checked.map(words)).toLowerCase()}.`),
    note("Flags are signals, and no verdict. A company without one is not thereby cleared."),
  );

function timeline({ events, watched_since }, { country, id }) {
  const entry = ({ seen_on, change, old_value, new_value }) =>
    h(
      "li",
      {},
      h("a", { href: parts.companyUrl(country, id, seen_on), title: "View as of this day" }, day(seen_on)),
      h("div", {}, h("strong", {}, words(change)), h("p", {}, [old_value, new_value].filter(Boolean).join(" → "))),
    );
  return parts.panel(
    "Timeline",
    h("ol", { class: "timeline" }, events.toReversed().map(entry)),
    note(`Each date is the snapshot that first showed it. The lake has watched this register since ${day(watched_since)}.`),
  );
}

async function drawMap(element, { latitude, longitude }) {
  const [{ baseMap }, outlines] = await Promise.all([
    import("../app/map/base.js"),
    fetch(`${location.origin}/outlines.json`).then((response) => response.json()),
  ]);
  const { map, restyle } = baseMap(element, {}, outlines);
  map.setView([latitude, longitude], 5, { animate: false }).scrollWheelZoom.disable();
  L.circleMarker([latitude, longitude], { radius: 6, className: "here", interactive: false }).addTo(map);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", restyle);
}

function units(rows, caption, asOf, country) {
  const columns = [
    coded("row", "Name", (row) => parts.companyLink(country, row.business_id, row.company_name, asOf)),
    label("business_id", "Number"),
    coded("row", "Address", (row) => [row.address_line, row.postal_code, row.city].filter(Boolean).join(", ")),
    coded("status", "Status", parts.status),
  ];
  return table(columns, rows.map((row) => ({ ...row, row })), caption);
}

/** Asked for apart, since without the index it takes longer than the rest of the page. */
async function neighbours(company, { country, asOf }) {
  const path = `companies/${country}/${encodeURIComponent(company.business_id)}/neighbours`;
  const { others_at_address: others } = await get(path, filled({ as_of: asOf }));
  if (others === null) return note("It has no street here, so others at its address are not sought.");
  if (!others) return note("No other live company is at this address.");
  const asked = filled({ same_address_as: `${country}/${company.business_id}`, as_of: asOf });
  const list = h("div");
  const ontoggle = () =>
    list.hasChildNodes() ||
    parts.fill(list, "Loading.", async () => {
      const { rows, next_offset } = await get("export", { ...asked, limit: NEIGHBOURS_SHOWN });
      return [
        units(rows.filter((row) => row.business_id !== company.business_id), "At this address", asOf, country),
        note(next_offset ? "Some of them, closed ones included. The files have all." : "Closed ones are listed too."),
        parts.downloads((format) => urlOf("export", { ...asked, format })),
      ];
    });
  const title = `${count(others)} other live ${others === 1 ? "company" : "companies"} at this address`;
  return h("details", { ontoggle }, h("summary", {}, title), list);
}

function place(answer, subject, canvas) {
  const c = answer.company;
  const others = h("div");
  parts.fill(others, "Looking for others at this address.", () => neighbours(c, subject));
  const lines = [c.address_line, [c.postal_code, c.city ?? c.town_name].filter(Boolean).join(" "), c.region];
  return parts.panel(
    "Address",
    h("address", {}, lines.filter(Boolean).join("\n") || empty("The register gives none.")),
    canvas && [canvas, note(`Placed by its ${words(c.geo_precision).toLowerCase()}: ${c.latitude.toFixed(3)}, ${c.longitude.toFixed(3)}`)],
    others,
  );
}

function links(lake, found) {
  const entry = (link) =>
    h(
      "li",
      {},
      h(
        "div",
        {},
        parts.companyLink(link.country_code, link.legal_entity_id, link.company_name ?? link.legal_entity_id),
        note(parts.joined(link.role === "home" ? "Its home company" : "Its branch", parts.countryName(lake, link.country_code))),
        note(`${words(link.method)}: ${link.evidence}`),
      ),
    );
  if (found === null) return parts.panel("Across borders", empty("Links are kept only for the newest snapshot."));
  return parts.panel("Across borders", found.length ? h("ul", { class: "hits" }, found.map(entry)) : empty("No link to another register is known."));
}

const PARENTS = { direct: "Direct parent", ultimate: "Ultimate parent", branch: "Head office" };
const SUBSIDIARIES = { direct: "Direct subsidiary", ultimate: "In its group", branch: "Branch" };

function group({ ownership }) {
  if (!ownership?.parents) return null;
  const entry = (roles) => (other) => {
    const name = other.name ?? other.lei;
    const until = other.end_date ? `until ${day(other.end_date)}` : !other.is_active && "ended";
    return h(
      "li",
      {},
      h(
        "div",
        {},
        other.business_id ? parts.companyLink(other.country_code, other.legal_entity_id, name) : name,
        note(parts.joined(roles[other.relationship], other.jurisdiction, other.start_date && `since ${day(other.start_date)}`, until)),
        note(`LEI ${other.lei}`),
      ),
    );
  };
  const entries = [...ownership.parents.map(entry(PARENTS)), ...ownership.subsidiaries.map(entry(SUBSIDIARIES))];
  return parts.panel(
    "Parents and subsidiaries",
    entries.length ? h("ul", { class: "hits" }, entries) : empty("None is reported to GLEIF."),
    note("A parent is one that consolidates the accounts. Shareholdings are not shown."),
  );
}

function successors(answer, { country, asOf }) {
  const entry = ({ business_id: id, succeeded_on: date, has_continuity: isSame }) =>
    h(
      "li",
      {},
      h("div", {}, parts.companyLink(country, id, id, asOf), note(parts.joined(date && day(date), isSame && "The same business"))),
    );
  return answer.successors?.length > 0 && parts.panel("Successors", h("ul", { class: "hits" }, answer.successors.map(entry)));
}

function dateForm(lake, { country, id, asOf }) {
  const { snapshots } = lake.countries.find(({ code }) => code === country);
  return h(
    "form",
    { class: "filters" },
    parts.input("as_of", "View as of", asOf, { type: "date", min: snapshots[0], required: true }),
    h("button", {}, "View"),
    asOf && h("a", { href: parts.companyUrl(country, id) }, "Back to the newest"),
    h("button", { type: "button", class: "last", onclick: () => print() }, "Print"),
  );
}

export async function draw(main, lake, { as_of: asOf }, typedCountry, id) {
  const path = `companies/${encodeURIComponent(typedCountry)}/${encodeURIComponent(id)}`;
  const answer = await get(path, filled({ as_of: asOf, neighbours: "false" }));
  const { company, match, last_seen } = answer;
  const subject = { country: company.country_code, id, asOf };
  const canvas = company.latitude !== null && h("div", { class: "canvas locator", "aria-label": "Map" });
  const when = match === "gone" ? "Gone from the register. Last seen on" : "As of";
  const lead = [
    parts.status(match === "gone" ? "gone" : company.status),
    ` ${parts.joined(parts.countryName(lake, subject.country), parts.idOf(company), `${when} ${day(last_seen)}`)}`,
  ];
  const listed = Object.entries({ Sites: answer.sites, Workplaces: answer.workplaces }).filter(([, rows]) => rows?.length);
  replace(
    main,
    parts.heading(company.company_name ?? parts.NAMELESS, lead),
    dateForm(lake, subject),
    h(
      "div",
      { class: "content" },
      answer.note && h("p", { class: "problem" }, parts.prose(answer.note)),
      h(
        "div",
        { class: "columns" },
        h("div", { class: "content" }, flags(answer), facts(answer), timeline(answer, subject)),
        h("div", { class: "content" }, successors(answer, subject), place(answer, subject, canvas), group(answer), links(lake, answer.links)),
      ),
      listed.map(([title, rows]) => parts.panel(title, units(rows, title, asOf, subject.country))),
      parts.about(answer),
    ),
  );
  if (canvas) await drawMap(canvas, company).catch(() => canvas.replaceWith(note("The map could not be loaded.")));
}
