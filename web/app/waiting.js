// A request that hangs never fails, so the reader is told while it lasts.

import { h, replace } from "./dom.js";

const PATIENCE_MS = 3000;
const late = new Set();

export const waitingNotice = h("div", { class: "waiting", role: "status" });

function redraw() {
  const reload = h("button", { onclick: () => location.reload() }, "Reload");
  const said = h("p", {}, "Still loading. The connection is slow, or the server is not answering.");
  replace(waitingNotice, late.size > 0 && h("div", { class: "problem" }, said, reload));
}

export function watched(request) {
  const timer = setTimeout(() => late.add(request).size === 1 && redraw(), PATIENCE_MS);
  return request.finally(() => {
    clearTimeout(timer);
    if (late.delete(request) && !late.size) redraw();
  });
}
