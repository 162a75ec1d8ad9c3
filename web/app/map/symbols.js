// What the map's controls choose, and how a town's figures then look and read.

import { h, legend } from "../dom.js";
import { count, industryName, isNumber, size, times } from "../format.js";

const QUOTIENTS = [
  { from: 4, style: "q5", title: "4× or more" },
  { from: 2, style: "q4", title: "2 to 4×" },
  { from: 1.25, style: "q3", title: "1.25 to 2×" },
  { from: 0.8, style: "q2", title: "About average" },
  { from: 0, style: "q1", title: "Under 0.8×" },
];

export function choiceOf({ catalog, state }) {
  const industry = catalog.industries.find(([code]) => code === state.industry)?.[0];
  const isOperating = state.basis === "operating";
  const isQuotient = Boolean(industry) && state.measure === "quotient";
  const counted = isOperating ? "operating_companies" : "active_companies";
  const quotient = isOperating ? "operating_location_quotient" : "location_quotient";
  return {
    industry,
    revision: state.revision,
    isOperating,
    isQuotient,
    counted,
    inTown: isOperating ? "operating_in_town" : "active_in_town",
    quotient,
    subject: industry ? industryName(catalog, industry) : "All industries",
    ranked: isQuotient ? quotient : counted,
    format: isQuotient ? times : count,
  };
}

function fill(figures, { isQuotient, counted, quotient }) {
  if (!isNumber(figures[isQuotient ? quotient : counted])) return "unknown";
  return isQuotient ? QUOTIENTS.find(({ from }) => figures[quotient] >= from).style : "s1";
}

export function dotsOf(rows, choice) {
  // Both bases share a scale, so that switching shows what is lost.
  const most = rows.reduce((max, { figures }) => Math.max(max, size(figures.active_companies)), 50);
  const hasRings = choice.isOperating && !choice.isQuotient;
  return rows.map(({ town, figures }) => ({
    town,
    figures,
    fill: fill(figures, choice),
    area: size(figures[choice.counted]) / most,
    ring: hasRings ? size(figures.active_companies) / most : undefined,
  }));
}

export function describe(figures, { isOperating, counted, inTown, quotient }) {
  const basis = isOperating ? "operating" : "registered";
  const counts = `${count(figures[counted])} ${basis} ${figures.source.unit}`;
  if (!isNumber(figures[quotient])) return counts;
  return `${counts} of ${count(figures[inTown])}, quotient ${times(figures[quotient])}`;
}

export function key(catalog, { isOperating, isQuotient, industry }) {
  const withheld = { style: "unknown", title: `Under ${catalog.rounding}` };
  const counts = [
    { style: "s1", title: isOperating ? "Operating" : "Registered and active" },
    isOperating && { style: "ring", title: "Registered" },
    catalog.rounding > 1 && (!industry || isOperating) && withheld,
  ];
  const quotients = [...QUOTIENTS, { style: "unknown", title: "Too small to tell" }];
  const omitted = industry && catalog.rounding > 1 ? ` Towns with under ${catalog.rounding} are left out.` : "";
  return [
    legend(isQuotient ? quotients : counts.filter(Boolean)),
    h("p", {}, `A dot's area follows its count.${omitted}`),
  ];
}
