import { card, noSnapshot } from "../cards.js";
import { bars, columns, ringNote } from "../charts.js";
import { load, rowsOf } from "../data.js";
import { empty, note } from "../dom.js";
import { count, day, largestFirst, shortMonth, words } from "../format.js";
import { coded, dataTable, figure } from "../table.js";

const COLUMNS = [
  coded("month", "Month", shortMonth),
  coded("period_start", "From", day),
  coded("period_end", "To", day),
  coded("change", "Change", words),
  figure("events", "Events"),
];
const SERIES = [
  { name: "appeared", title: "Appeared", style: "s1" },
  { name: "left", title: "Left", style: "s2" },
  { name: "moved", title: "Moved", style: "s3" },
  { name: "status_changed", title: "Status changed", style: "s4" },
];

export const title = "What changed";
export const spansMonths = true;

export const lead = () =>
  "What each snapshot showed against the one before it; a publisher's mass recoding counts as " +
  "reclassified, not as business change.";

function draw(country, rows) {
  const { unit } = rows[0].source;
  const months = Map.groupBy(rows, (row) => row.month);
  const newest = [...months.values()].at(-1).toSorted(largestFirst("events"));
  // A kind that never occurs may be one that the register does not tell.
  const series = SERIES.filter(({ name }) => rows.some((row) => row.change === name));
  // A month that was compared has a row for every kind of change that it saw.
  const groups = [...months].map(([month, events]) => ({
    label: shortMonth(month),
    values: series.map(({ name }) => events.find((row) => row.change === name)?.events ?? 0),
  }));
  const hasTrend = groups.length > 1 && series.length > 0;
  return [
    bars(
      `From ${day(newest[0].period_start)} to ${day(newest[0].period_end)}, in ${unit}`,
      newest.map(({ change, events }) => ({
        label: words(change),
        values: [events],
        text: count(events),
      })),
    ),
    hasTrend && columns(`Month by month, in ${unit}`, groups, series),
    note(
      "To appear in the file or leave it is not a dated registration or closure. ",
      hasTrend && ringNote(groups),
    ),
    dataTable({
      name: `changes-${country.code}`,
      caption: `Changes, ${country.name}`,
      columns: COLUMNS,
      rows,
    }),
  ];
}

export function render({ countries }) {
  const each = countries.map(async (country) => {
    if (!country.editions.length) return card(country.name, noSnapshot(country), null, true);
    const source = await load(`${country.code}/changes.json`);
    const rows = rowsOf(source);
    const none = empty("No change has been seen. It takes two snapshots to see one.");
    return card(country.name, rows.length ? draw(country, rows) : none, source, !rows.length);
  });
  return Promise.all(each);
}
