import { cards, finding, loadEach, strong } from "../cards.js";
import { bars } from "../charts.js";
import { empty } from "../dom.js";
import { count } from "../format.js";
import { dataTable, figure, label } from "../table.js";

const COLUMNS = [
  label("address", "Address"),
  label("postal_code", "Postcode"),
  label("town_name", "Town"),
  figure("active_companies", "Active"),
];

const place = (row) => [row.address, row.town_name ?? row.postal_code].filter(Boolean).join(", ");

export const title = "One door, many companies";

export const lead = ({ catalog }) =>
  `Addresses that host ${catalog.smallest_hotspot} or more active companies, as accountants, ` +
  "formation agents and mailbox services lawfully do.";

export async function render(context) {
  const parts = await loadEach(context, "address_hotspots");
  const full = Math.max(...parts.map(({ rows }) => rows[0]?.active_companies ?? 0));
  return cards(context, parts, ({ unit, rows, naming }) => {
    if (!rows.length) {
      return empty(`No address hosts ${context.catalog.smallest_hotspot} or more.`);
    }
    const busiest = rows.slice(0, 12).map((row) => ({
      label: place(row),
      values: [row.active_companies],
      text: count(row.active_companies),
    }));
    return [
      finding("The busiest address hosts ", strong(`${busiest[0].text} ${unit}`), "."),
      bars(`Active ${unit} at the busiest addresses`, busiest, undefined, full),
      dataTable({ ...naming("address_hotspots"), columns: COLUMNS, rows }),
    ];
  });
}
