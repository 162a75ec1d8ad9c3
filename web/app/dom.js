// Builds elements. A string among the children becomes a text node.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return replace(element, children);
}

/** A control that is built afresh keeps the focus, if it has an id. */
export function replace(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return element;
}

export const note = (...text) => h("p", { class: "note" }, ...text);
export const empty = (...text) => h("p", { class: "empty" }, ...text);

export const legend = (series) =>
  h(
    "ul",
    { class: "legend" },
    series.map(({ title, style }) => h("li", {}, h("span", { class: `key ${style}` }), title)),
  );
