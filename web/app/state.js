// The view lives in the address, and nowhere else.

// The control whose keystrokes made the newest history entry.
let keyedIn;
addEventListener("popstate", ({ isTrusted }) => isTrusted && (keyedIn = undefined));

export const readState = () => Object.fromEntries(new URLSearchParams(location.search));

export function address(changes) {
  const kept = Object.entries({ ...readState(), ...changes }).filter(([, value]) => value);
  return `${location.pathname}${kept.length ? "?" : ""}${new URLSearchParams(kept)}`;
}

/** Keystrokes in one `control` share a history entry. The entry that is left keeps its focus. */
export function go(changes, control) {
  if (control && control === keyedIn) {
    remember(changes);
  } else {
    history.replaceState({ focused: document.activeElement.id }, "");
    history.pushState(null, "", address(changes));
  }
  keyedIn = control;
  dispatchEvent(new PopStateEvent("popstate"));
}

/** A link's click handler, which leaves opening a new tab to the browser. */
export const goTo = (changes) => (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(changes);
};

/** For what changes all the time and needs no redrawing, such as the map's position. */
export function remember(changes) {
  history.replaceState(history.state, "", address(changes));
}
