import { cards, finding, loadEach, strong, tooFew } from "../cards.js";
import { bars } from "../charts.js";
import { chosenSection, sectionControl, sectionInName } from "../controls.js";
import { empty } from "../dom.js";
import { count, isNumber, largestFirst, size } from "../format.js";
import { coded, dataTable, figure, SECTION_COLUMNS, withSection } from "../table.js";

const COLUMNS = [
  coded("region", "Region", (name) => (name === "all" ? "All regions" : name), "No region"),
  ...SECTION_COLUMNS,
  figure("with_headcount", "With a headcount"),
  figure("jobs_low", "Jobs, low"),
  figure("jobs_high", "Jobs, high", count, "no upper limit"),
];
const LEFT_OUT = "Jobs at public bodies are not known, and are left out.";
const SERIES = [
  { title: "At least", style: "s1" },
  { title: "At most", style: "pale" },
];

export const title = "Where the jobs are";

export const lead = () =>
  "Jobs at active companies as a low and a high, because registers give headcounts in bands, and " +
  "for many companies not at all.";

export const controls = sectionControl;

function range({ jobs_low: low, jobs_high: high }) {
  if (!isNumber(low) || low === high) return count(low);
  return high === null ? `${count(low)} or more` : `${count(low)} to ${count(high)}`;
}

function ranges(title, rows, labelOf) {
  const largest = rows.sort(largestFirst("jobs_low")).slice(0, 12);
  const bar = (row) => ({
    label: labelOf(row),
    values: [row.jobs_low, Math.max(0, size(row.jobs_high) - size(row.jobs_low))],
    text: range(row),
  });
  return bars(title, largest.map(bar), SERIES);
}

export async function render(context) {
  const section = chosenSection(context);
  return cards(context, await loadEach(context, "employment"), ({ unit, rows, naming }) => {
    const named = withSection(context.catalog, rows);
    const chosen = named.filter((row) => row.nace_section === section);
    const all = chosen.find((row) => row.region === "all");
    // Gold counts public jobs only at sites and workplaces.
    const leftOut = unit === "companies" ? LEFT_OUT : "";
    if (!all) {
      const few = context.catalog.rounding > 1 ? `fewer than ${context.catalog.rounding}` : "no";
      return empty(`Not known: ${few} ${unit} have a known headcount. ${leftOut}`);
    }
    if (!isNumber(all.jobs_low)) return tooFew(context.catalog);
    const regions = chosen.filter((row) => row !== all);
    const sections = named.filter((row) => row.region === "all" && row !== all);
    return [
      finding(
        strong(range(all)),
        ` jobs at the ${count(all.with_headcount)} ${unit} with a known headcount. ${leftOut}`,
      ),
      ranges(`${all.section}: the regions with most jobs`, regions, (row) => row.region ?? "No region"),
      section === "all" && ranges("The sections with most jobs", sections, (row) => row.section),
      dataTable({
        ...naming("employment", sectionInName(section)),
        columns: COLUMNS,
        rows: section === "all" ? named : chosen,
        remark: leftOut,
      }),
    ];
  });
}
