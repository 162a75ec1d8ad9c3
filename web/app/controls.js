// Each control shows one parameter of the address, and changes it.

import { h } from "./dom.js";
import { go } from "./state.js";

// A list changes its value with every arrow key, on the way to the one that is meant.
let isKeyed = false;
addEventListener("keydown", () => (isKeyed = true), true);
addEventListener("pointerdown", () => (isKeyed = false), true);

const change = (name, value, also) => go({ ...also, [name]: value }, isKeyed && name);

export const oneOf = (options, value) =>
  options.some(([known]) => known === value) ? value : options[0][0];

export function select(name, title, options, value, alsoChanges = {}) {
  const onchange = (event) => change(name, event.target.value, alsoChanges);
  const option = ([key, text]) => h("option", { value: key, selected: key === value }, text);
  return h(
    "div",
    { class: "control" },
    h("label", { for: `choose-${name}` }, title),
    h("select", { id: `choose-${name}`, onchange }, options.map(option)),
  );
}

export function toggle(name, title, options, value, changesFor = () => ({})) {
  const option = ([key, text]) =>
    h(
      "label",
      {},
      h("input", {
        type: "radio",
        name,
        id: `choose-${name}-${key}`,
        checked: key === value,
        onchange: () => change(name, key, changesFor(key)),
      }),
      h("span", {}, text),
    );
  return h(
    "fieldset",
    { class: "control" },
    h("legend", {}, title),
    h("div", { class: "toggle" }, options.map(option)),
  );
}

export const sectionOptions = (catalog) => [
  ["all", "All sections"],
  ...Object.entries(catalog.sections),
];

export const industryOptions = (catalog) =>
  catalog.industries.map(([code, name]) => [code, `${code} ${name}`]);

export const chosenSection = ({ catalog, state }) => oneOf(sectionOptions(catalog), state.section);

export const sectionInName = (section) => section !== "all" && `section_${section}`;

export const sectionControl = (context) =>
  select("section", "Section", sectionOptions(context.catalog), chosenSection(context));
