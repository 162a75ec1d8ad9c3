import { cards, finding, loadEach, strong, tooFew, tooFewForShare } from "../cards.js";
import { bars } from "../charts.js";
import { oneOf, toggle } from "../controls.js";
import { count, isNumber, largestFirst, outOf, percent, shareOf, size, TOO_FEW } from "../format.js";
import { dataTable, figure, SECTION_COLUMNS, withSection } from "../table.js";

const SIGNALS = [
  ["liquidation_rate", "In liquidation", "in_liquidation"],
  ["insolvency_rate", "Insolvent", "insolvent"],
  ["strike_off_rate", "Facing strike-off", "facing_strike_off"],
];
const SERIES = [{ style: "s2" }];
const COLUMNS = [
  ...SECTION_COLUMNS,
  figure("live_companies", "Live"),
  ...SIGNALS.flatMap(([rate, title, counted]) => [
    figure(counted, title),
    figure(rate, "Share", percent),
  ]),
];

export const title = "Companies in trouble";

export const lead = () =>
  "The share of live companies that are being wound up, are insolvent or face being struck off, " +
  "where the register tells.";

export const controls = ({ state }) =>
  toggle("signal", "Sections by", SIGNALS, oneOf(SIGNALS, state.signal));

function bar(label, row, [rate, , counted]) {
  return { label, values: [row[rate]], text: shareOf(row[rate], row[counted], row.live_companies) };
}

export async function render(context) {
  const signal = SIGNALS.find(([rate]) => rate === context.state.signal) ?? SIGNALS[0];
  const [rate, state, counted] = signal;
  const parts = await loadEach(context, "distress");
  const rates = parts.flatMap(({ rows }) => [
    ...rows.filter((row) => row.nace_section).map((row) => row[rate]),
    ...SIGNALS.map(([each]) => rows[0]?.[each]),
  ]);
  const full = Math.max(...rates.map(size));
  return cards(context, parts, ({ unit, rows, naming }) => {
    const named = withSection(context.catalog, rows);
    const [all, ...sections] = named;
    if (!isNumber(all?.live_companies)) return tooFew(context.catalog);
    const highest = sections
      .filter((row) => row.nace_section && row[rate] > 0)
      .sort(largestFirst(rate))
      .slice(0, context.country ? undefined : 8);
    return [
      isNumber(all[rate])
        ? finding(
            strong(percent(all[rate])),
            ` of ${count(all.live_companies)} live ${unit} are ${state.toLowerCase()}.`,
          )
        : finding(
            `${state}: ${outOf(all[counted], all.live_companies)}`,
            all[counted] === null ? "." : ` live ${unit}.`,
            all[rate] === TOO_FEW && tooFewForShare(context.catalog),
          ),
      bars(`All live ${unit}`, SIGNALS.map((each) => bar(each[1], all, each)), SERIES, full),
      bars(
        `${state}: the sections with the highest share`,
        highest.map((row) => bar(row.section, row, signal)),
        SERIES,
        full,
      ),
      dataTable({ ...naming("distress"), columns: COLUMNS, rows: named }),
    ];
  });
}
