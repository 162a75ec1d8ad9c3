import { cards, finding, loadEach, strong, tooFew } from "../cards.js";
import { bars } from "../charts.js";
import { industryOptions, oneOf, select, toggle } from "../controls.js";
import { load } from "../data.js";
import { h, note } from "../dom.js";
import { count, decimal, industryName, isNumber, largestFirst, times } from "../format.js";
import { figuresOf, revisionRemark, revisionsOf } from "../industries.js";
import { address } from "../state.js";
import { dataTable, figure, label } from "../table.js";

const FISHING = "03";
const TOO_SMALL = "town too small";
const RANKINGS = [
  ["location_quotient", "Quotient", times],
  ["per_1000_inhabitants", "Per 1,000 people", decimal],
  ["active_companies", "Count", count],
];
const COLUMNS = [
  label("town_name", "Town"),
  label("region", "Region"),
  figure("active_companies", "Active"),
  figure("operating_companies", "Operating"),
  figure("active_in_town", "Active in any industry"),
  figure("town_population", "Inhabitants"),
  figure("location_quotient", "Quotient", times, TOO_SMALL),
  figure("per_1000_inhabitants", "Per 1,000 people", decimal, `${TOO_SMALL}, or no population`),
  label("nace_revision", "NACE revision", "Either"),
];

export const title = "Where an industry gathers";

export const lead = ({ catalog }) =>
  "A location quotient of 3 means that an industry's share of a town's companies is three times " +
  `its share of the country's; towns with under ${catalog.smallest_hub_town} get none.`;

const chosenIndustry = ({ catalog, state }) =>
  catalog.industries.some(([code]) => code === state.industry) ? state.industry : FISHING;

export const controls = (context) => [
  select("industry", "Industry", industryOptions(context.catalog), chosenIndustry(context)),
  toggle("rank", "Rank by", RANKINGS, oneOf(RANKINGS, context.state.rank)),
];

function fishingClasses(catalog, unit, national, naming) {
  const rows = catalog.industries
    .filter(([code]) => code.startsWith(`${FISHING}.`))
    .map(([code, name]) => ({
      ...national[0],
      active_companies: catalog.rounding > 1 ? `<${catalog.rounding}` : 0,
      ...national.find((row) => row.nace_code === code),
      nace_code: code,
      name,
    }));
  const columns = [label("nace_code", "Class"), label("name", "Name"), COLUMNS[2]];
  return [
    bars(
      `The four kinds of fishing: active ${unit} in all towns`,
      rows.map(({ nace_code, name, active_companies: active }) => ({
        label: `${nace_code} ${name}`,
        values: [active],
        text: count(active),
      })),
      [{ style: "s3" }],
    ),
    dataTable({ ...naming("fishing_classes"), columns, rows }),
  ];
}

async function townsOf(edition, own) {
  const [figures, names] = await Promise.all([
    figuresOf(edition, own),
    load(`${edition.folder}/towns.json`),
  ]);
  return figures.map((row) => ({
    ...row,
    town_name: names.town_name[row.town] ?? "Unnamed town",
    region: names.region[row.town],
    town_population: names.town_population[row.town],
  }));
}

export async function render(context) {
  const { catalog } = context;
  const industry = chosenIndustry(context);
  const name = industryName(catalog, industry);
  const [rank, ranking, format] = RANKINGS.find(([n]) => n === context.state.rank) ?? RANKINGS[0];
  const base = {
    location_quotient: (row) => ` (${count(row.active_companies)} of ${count(row.active_in_town)})`,
    per_1000_inhabitants: (row) => ` (${count(row.active_companies)} for ${count(row.town_population)})`,
  }[rank];
  const parts = await loadEach(context, "industry_hubs");
  return cards(context, parts, async ({ country, edition, unit, rows: national, naming }) => {
    const revisions = revisionsOf(national, industry, context.state.revision);
    const [own] = revisions;
    if (!own) return tooFew(catalog);
    const rows = own.has_towns ? await townsOf(edition, own) : [];
    const leaders = rows
      .sort(largestFirst(rank))
      .filter((row) => isNumber(row[rank]))
      .slice(0, 12);
    const [first] = leaders;
    const onMap = { view: "", country: country.code, industry, measure: "quotient", at: "", town: "" };
    return [
      first
        ? finding(
            strong(first.town_name),
            ` leads, with ${count(first.active_companies)} of the ${count(own.active_companies)} ` +
              `${unit} in ${name.toLowerCase()}. `,
            h("a", { href: address(onMap) }, "See the map"),
          )
        : note(`No town has enough of the ${count(own.active_companies)} ${unit} to be ranked this way.`),
      own.nace_revision && note(revisionRemark(revisions)),
      bars(
        `${name}: ${ranking.toLowerCase()} by town, in ${unit}`,
        leaders.map((row) => ({
          label: row.town_name,
          values: [row[rank]],
          text: format(row[rank]) + (base?.(row) ?? ""),
        })),
      ),
      dataTable({
        ...naming("industry_hubs", industry, own.nace_revision && `rev_${own.nace_revision}`),
        columns: COLUMNS,
        rows,
      }),
      industry.startsWith(FISHING) && fishingClasses(catalog, unit, national, naming),
    ];
  });
}
