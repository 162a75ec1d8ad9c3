import { cards, finding, loadEach, strong, tooFew, tooFewForShare } from "../cards.js";
import { bars } from "../charts.js";
import { count, isNumber, percent, share, shareOf, TOO_FEW } from "../format.js";
import { dataTable, figure, SECTION_COLUMNS, withSection } from "../table.js";

const SIGNALS = [
  figure("dormant", "Dormant"),
  figure("facing_strike_off", "Facing strike-off"),
  figure("at_hotspot", "At a hotspot"),
];
const COLUMNS = [
  ...SECTION_COLUMNS,
  figure("active_companies", "Active"),
  ...SIGNALS,
  figure("operating_companies", "Operating"),
  figure("operating_share", "Share operating", percent),
];
const SERIES = [
  { title: "Seem to operate", style: "s1" },
  { title: "Show a signal", style: "s2" },
];

export const title = "Registered, but operating?";

export const lead = () =>
  "How many active companies seem to operate where they are registered: not dormant, not facing " +
  "strike-off, and not at an address shared with dozens of others.";

function signalBar(catalog, all, { name, title }) {
  const part = share(catalog, all[name], all.active_companies);
  return { label: title, values: [part], text: shareOf(part, all[name], all.active_companies) };
}

function sectionBar(row) {
  return {
    label: row.section,
    values: [row.operating_share, 1 - row.operating_share],
    text: shareOf(row.operating_share, row.operating_companies, row.active_companies),
  };
}

export async function render(context) {
  const parts = await loadEach(context, "operating_companies");
  return cards(context, parts, ({ unit, rows, naming }) => {
    const named = withSection(context.catalog, rows);
    const [all, ...sections] = named;
    if (!isNumber(all?.active_companies)) return tooFew(context.catalog);
    // Those with no section stay in: many dormant companies give no activity.
    const lowest = sections
      .filter((row) => (row.nace_section || sections.length > 1) && row.operating_share < 1)
      .sort((a, b) => a.operating_share - b.operating_share)
      .slice(0, context.country ? undefined : 6);
    const signals = SIGNALS.map((signal) => signalBar(context.catalog, all, signal));
    const isByAddress = all.dormant === null && all.facing_strike_off === null;
    const hasShare = isNumber(all.operating_share);
    return [
      finding(
        strong(hasShare ? percent(all.operating_share) : count(all.operating_companies)),
        ` of ${count(all.active_companies)} active ${unit} seem to operate`,
        isByAddress ? ", judging by their address alone." : ".",
        all.operating_share === TOO_FEW && tooFewForShare(context.catalog),
      ),
      bars("The signals, which can overlap", signals, [SERIES[1]], 1),
      bars("Sections, from the lowest share operating", lowest.map(sectionBar), SERIES),
      dataTable({ ...naming("operating_companies"), columns: COLUMNS, rows: named }),
    ];
  });
}
