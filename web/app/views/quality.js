import { cards, finding, loadEach, strong } from "../cards.js";
import { bars } from "../charts.js";
import { rowsOf } from "../data.js";
import { h, note } from "../dom.js";
import { count, day, fieldName, percent, ruleName, shareOf, words } from "../format.js";
import { coded, dataTable, figure, label } from "../table.js";
import { overview } from "./overview.js";

const STAGES = {
  bronze: "Read from the file",
  quarantine: "Quarantined",
  silver: "Current in history",
  gold: "In the aggregates",
  active: "Of which active",
};
const PRECISIONS = {
  address: "At the address",
  postcode: "At the postcode",
  district: "At the postal district",
  town: "At the town",
  none: "Not placed",
};
const RULE_COLUMNS = [
  coded("rule", "Rule", ruleName),
  label("description", "Broken when", "Its limit is passed."),
  coded("level", "Level", words),
  coded("outcome", "Outcome", words),
  figure("failed_rows", "Failed"),
  figure("checked_rows", "Checked"),
  figure("share", "Share", percent, ""),
  figure("abort_rate", "Limit", percent, "no limit"),
];
const FIELD_COLUMNS = [
  coded("field", "Field", fieldName),
  figure("filled", "Filled"),
  figure("companies", "Of"),
  figure("share", "Share", percent),
  label("reason", "Why it is of no use"),
];

export const title = "How good is the data?";

export const lead = () =>
  "Every row is checked before it is loaded: an error sends it to quarantine, a warning is only " +
  "counted, and too many of either stop the whole snapshot.";

function blocked(country) {
  return country.blocked.map(({ snapshot_date, rules }) =>
    h(
      "p",
      { class: "problem" },
      `${country.name}: the snapshot of ${day(snapshot_date)} was refused` +
        `${rules.length ? ` (${rules.map(ruleName).join("; ")})` : ""}, so none of it is on this site.`,
    ),
  );
}

function ruleBar(rule) {
  return {
    label: `${ruleName(rule.rule)} (${rule.level})`,
    values: [rule.failed_rows],
    text: shareOf(rule.share, rule.failed_rows, rule.checked_rows),
    tip: rule.description,
  };
}

function stages(source, naming) {
  const rows = rowsOf(source, source.stages);
  const text = (row) => (row.rows === null ? "not recorded" : count(row.rows));
  const columns = [
    coded("stage", "Stage", (stage) => STAGES[stage]),
    figure("rows", "Rows", count, "not recorded"),
  ];
  return [
    bars(
      "Rows by stage",
      rows.map((row) => ({ label: STAGES[row.stage], values: [row.rows], text: text(row) })),
    ),
    dataTable({ ...naming("stages"), columns, rows, unit: "rows" }),
  ];
}

function precisions(source, naming) {
  const rows = rowsOf(source, source.precisions);
  if (!rows.length) return note(`How precisely ${source.unit} are placed is kept for the newest month.`);
  const { placed, domestic, share } = source.placed;
  const bar = (row) => ({
    label: PRECISIONS[row.geo_precision],
    values: [row.share],
    text: shareOf(row.share, row.active_companies, domestic),
  });
  const columns = [
    coded("geo_precision", "Precision", (precision) => PRECISIONS[precision]),
    figure("active_companies", "Active"),
    figure("share", "Share", percent),
  ];
  return [
    bars(
      `${shareOf(share, placed, domestic)} of the active domestic ${source.unit} are placed`,
      rows.map(bar),
      [{ style: "s3" }],
      1,
    ),
    dataTable({ ...naming("precisions"), columns, rows }),
  ];
}

function verdict(rules) {
  const [passed, broken, idle, unknown] = ["passed", "broken", "nothing_to_check", "not_known"].map(
    (outcome) => rules.filter((rule) => rule.outcome === outcome).length,
  );
  if (!rules.length) return note("The rules' results were not recorded.");
  return finding(
    strong(`${passed} of ${passed + broken} rules`),
    " found nothing wrong.",
    idle > 0 && ` ${idle} more had nothing to check.`,
    unknown > 0 && ` Of ${unknown} more it is not known whether they had anything to check.`,
    rules.some((rule) => rule.aborts) && " A limit was passed, and the load was accepted anyway.",
  );
}

function ofCountry({ source, naming }) {
  const rules = rowsOf(source, source.rules);
  const broken = rules.filter((rule) => rule.outcome === "broken");
  const fields = rowsOf(source, source.fields);
  return [
    verdict(rules),
    source.missing_side_files.map((side) => note(`Not loaded for this month: ${side.title}.`)),
    bars("Rows that broke a rule", broken.map(ruleBar), [{ style: "s2" }]),
    dataTable({ ...naming("rules"), columns: RULE_COLUMNS, rows: rules, unit: "rows" }),
    stages(source, naming),
    precisions(source, naming),
    fields.length > 0 && h("h3", {}, "How full each field is"),
    dataTable({ ...naming("fields"), columns: FIELD_COLUMNS, rows: fields }),
  ];
}

export async function render(context) {
  const [all, parts] = await Promise.all([overview(context.catalog), loadEach(context, "quality")]);
  const drawn = await cards(context, parts, ofCountry);
  // A chosen country's own figures are what was asked for.
  return [context.countries.map(blocked), context.country ? [drawn, all] : [all, drawn]];
}
