import { urlOf } from "./data.js";
import { h } from "./dom.js";
import { dated } from "./format.js";

function credit({ licence }, ...more) {
  const href = /^https?:\/\//.test(licence.url) && licence.url;
  const link = h("a", { href, rel: "noreferrer" }, licence.name);
  return h("li", {}, `${licence.credit}, `, link, ...more);
}

const library = (folder, name) => h("a", { href: urlOf(`libraries/${folder}/LICENSE.txt`) }, name);

export function footer(catalog) {
  const { rounding } = catalog;
  const registers = catalog.countries
    .filter((country) => country.editions.length)
    .map((each) => credit(each, `. Newest: ${dated(each.editions.at(-1))}`));
  return h(
    "footer",
    {},
    h(
      "section",
      {},
      h("h2", {}, "Reading the figures"),
      rounding > 1 &&
        h(
          "p",
          {},
          `Counts under ${rounding} are withheld and read “<${rounding}”. The rest are rounded to ` +
            `${rounding}, and shares come from the rounded counts, so parts may not add up.`,
        ),
      h("p", {}, `A group of under ${catalog.smallest_base} is too few to give a share.`),
      h(
        "p",
        {},
        "Some registers list companies and others their sites or workplaces, and each has its own " +
          "rules on who must register. Compare within a country first.",
      ),
    ),
    h(
      "section",
      {},
      h("h2", {}, catalog.synthetic ? "Synthetic data, in the formats of" : "Sources"),
      h(
        "ul",
        {},
        registers,
        catalog.references.map((reference) => credit(reference)),
        h("li", {}, catalog.outlines_credit),
        h(
          "li",
          {},
          ["Map: ", library("leaflet", "Leaflet")],
          [". Charts: ", library("plot", "Observable Plot"), " and ", library("d3", "D3")],
        ),
      ),
    ),
  );
}
