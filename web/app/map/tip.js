/** Show the text above the pointer, or hide the tip when there is none. */
export function showTip(tip, text, pointer) {
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const box = tip.parentElement.getBoundingClientRect();
  const left = pointer.clientX - box.left - tip.offsetWidth / 2;
  const above = pointer.clientY - box.top - tip.offsetHeight - 12;
  tip.style.left = `${Math.max(0, Math.min(left, box.width - tip.offsetWidth))}px`;
  tip.style.top = `${above < 0 ? above + tip.offsetHeight + 32 : above}px`;
}
