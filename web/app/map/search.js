import { h, replace } from "../dom.js";
import { size } from "../format.js";
import { editionsOf, withNames } from "./towns.js";

const MOST_FOUND = 8;
// Letters that Unicode does not split into a base and an accent.
const LETTERS = { ø: "o", æ: "ae", œ: "oe", ß: "ss", đ: "d", ł: "l" };

const plain = (text) =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .replace(/[øæœßđł]/g, (letter) => LETTERS[letter])
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();

async function find(editions, text) {
  const wanted = plain(text);
  const towns = (await Promise.all(editions.map(withNames))).flat();
  const rank = ({ key }) => (key === wanted) + key.startsWith(wanted);
  return towns
    .filter((town) => wanted && (town.key ??= plain(town.town_name)).includes(wanted))
    .sort((a, b) => rank(b) - rank(a) || size(b.active_companies) - size(a.active_companies))
    .slice(0, MOST_FOUND);
}

export const whereabouts = (town) =>
  [town.region, town.edition.country.name].filter(Boolean).join(", ");

/** The chosen country's towns, and those of the others unless it has one of that very name. */
async function findAnywhere(context, text) {
  const own = await find(editionsOf(context), text);
  if (!context.country || !text.trim() || own[0]?.key === plain(text)) return own;
  const countries = context.catalog.countries.filter((country) => country !== context.country);
  const others = find(editionsOf({ ...context, countries }), text);
  // What was found at home does not depend on other countries' files.
  const abroad = await (own.length ? others.catch(() => []) : others);
  const named = abroad.filter((town) => town.key === plain(text)).slice(0, MOST_FOUND / 2);
  const first = [...own.slice(0, MOST_FOUND - named.length), ...named];
  return [...new Set([...first, ...abroad])].slice(0, MOST_FOUND);
}

/** A combobox over the towns of the month that `context()` shows. */
export function townSearch(context, choose) {
  const list = h("ul", { id: "found", role: "listbox", "aria-label": "Towns", hidden: true });
  const status = h("p", { class: "note", role: "status" });
  let [found, active, searching] = [[], 0, Promise.resolve()];

  function show(towns, index = 0) {
    [found, active] = [towns, index];
    const option = (town, place) =>
      h(
        "li",
        {
          id: `found-${place}`,
          role: "option",
          "aria-selected": String(place === active),
          // Or the input would lose the focus, and close the list, before the click.
          onmousedown: (event) => event.preventDefault(),
          onclick: () => pick(town),
        },
        town.town_name,
        h("small", {}, whereabouts(town)),
      );
    replace(list, towns.map(option)).hidden = !towns.length;
    input.setAttribute("aria-expanded", String(towns.length > 0));
    input.setAttribute("aria-activedescendant", towns.length ? `found-${active}` : "");
  }

  function pick(town) {
    input.value = "";
    show([]);
    choose(town);
  }

  async function search() {
    const text = input.value;
    try {
      const towns = await findAnywhere(context(), text);
      if (text !== input.value) return;
      show(towns);
      status.textContent = text.trim() && !towns.length ? "No town of that name is on the map." : "";
    } catch {
      status.textContent = "The towns' names could not be loaded. Reload the page.";
    }
  }

  async function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step || event.key === "Enter") event.preventDefault();
    await searching;
    if (event.key === "Escape") show([]);
    else if (step && found.length) show(found, (active + step + found.length) % found.length);
    else if (event.key === "Enter" && found.length) pick(found[active]);
  }

  const input = h("input", {
    id: "find-town",
    type: "search",
    role: "combobox",
    placeholder: "Find a town",
    autocomplete: "off",
    "aria-label": "Find a town",
    "aria-autocomplete": "list",
    "aria-controls": "found",
    "aria-expanded": "false",
    oninput: () => (searching = search()),
    onblur: () => show([]),
    onkeydown,
  });
  return h("div", { class: "search" }, input, list, status);
}
